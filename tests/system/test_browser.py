"""The HTML report in a real browser."""

import html
import re
import shutil
import subprocess

import pytest
from harness import require
from synthetic import write_record

pytestmark = pytest.mark.system

HOST = "<img src=a.png><b>{}"
QUIET = (
    "--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
)


def opened(page):
    """Its DOM, and the log, in which the browser names each load that the page's policy refuses."""
    words = [require(shutil.which("chromium"), "chromium"), *QUIET.split(), f"--user-data-dir={page.parent}/profile"]
    words += ["--enable-logging=stderr", "--dump-dom", page.as_uri()]
    result = subprocess.run(words, capture_output=True, text=True, timeout=55, check=True)
    return result.stdout, result.stderr


def test_the_report_has_its_parts_and_loads_nothing(tbtui):
    write_record(tbtui.record, host=HOST)
    assert tbtui("export run.jsonl -o report.html").returncode == 0
    dom, log = opened(page := tbtui.folder / "report.html")
    sections = dict(re.findall(r'<section id="(.*?)">(.*?)</section>', dom))
    assert list(sections) == [
        "verdict",
        "links",
        "rings",
        "heat-map",
        "history",
        "rule-summary",
        "hosts",
        "how-to-repeat",
    ]
    assert all("<svg" in sections[name] for name in ("rings", "heat-map", "history"))
    assert html.escape(HOST.format(1)) in sections["hosts"]
    assert not re.search(r"<(img|b|script|link)\b", re.sub(r'="[^"]*"', "", dom))
    assert "Content Security Policy" not in log

    page.write_text(page.read_text() + "<img src=a.png>")
    assert "Content Security Policy" in opened(page)[1]
