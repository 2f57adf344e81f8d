"""Damaged input, through the commands and on into the verdict and the exports: it is read, or refused in a line.

The tests of the grammar, the logs and the matrices hold that what is read is also right.
"""

import contextlib
import io
import random
import re

import mangling
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from imported import MADE_UP
from msgspec.structs import replace
from printed import hpcg, sparse, table
from synthetic import noisy_ticks, planned

from tbtui import hostlist, regexes
from tbtui.cli.main import tbtui as command
from tbtui.cli.subject import Subject
from tbtui.errors import UsageError
from tbtui.plan.checking import requirements
from tbtui.plan.options import OPTIONS
from tbtui.record import events, writer
from tbtui.record.reader import load
from tbtui.record.run import Run
from tbtui.ui.drawing.filtering import matcher
from tbtui.units import parse_clock, parse_duration, parse_size
from tbtui.verdict import switches

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RESULTS = "".join(f'{{"node":"n{n}","b/x:0":{9.5 + n},"b/x:1":9,"b/return_code":0}}\n' for n in range(3))
RULES = """superbench:
  rules:
    a: {categories: A, metrics: ['b/x:\\d+'], statistics: [mean, p90, std], aggregate: true}
    b: {categories: B, metrics: b/x, function: variance, criteria: 'lambda x: x < -0.05', store: true}
    c: {categories: C, function: multi_rules, criteria: 'lambda label: label["b"] >= 1'}
"""
FOR_RESULT = {"results": RESULTS, "rules": RULES, "baseline": '{"b/x": 11.5, "b/return_code": 0}'}
SWITCHES = ["host,switch\nn[01-04],s1\nn5,s2\n", "SwitchName=s0 \\\n Nodes=r[1-2]n[1-3,7]\nSwitchName=t Switches=s0\n"]


def mangles(examples):
    def decorate(test):
        seeded = given(rng=st.integers(0, 2**32).map(random.Random))(test)
        return settings(max_examples=examples, suppress_health_check=[HealthCheck.function_scoped_fixture])(seeded)

    return decorate


@contextlib.contextmanager
def or_refused():
    try:
        yield
    except UsageError as error:
        assert len(str(error)) > 20


def saved(path, text):
    path.write_bytes(text.encode())
    return path


def export(path):
    subject = Subject(path, None, None)
    for suffix in ("txt", "md", "html", "json", "jsonl"):
        assert subject.renderer(path.with_suffix(f".{suffix}"))().encode()
    assert not re.search(r"(?m),(inf|nan)(,|$)", subject.as_csv())


def eventful_record():
    """With a slow link, faults, telemetry and checkpoints."""
    plan, file = planned(devices=2, nic=True), io.BytesIO()
    gauges = [
        events.Series("temperature", "C", device="R0:G0"),
        events.Series("throttle_thermal", "flag", device="R0:G0"),
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "_CHECKPOINT_SHARE", 1)
        patch.setattr(writer, "_CHECKPOINT_GAP_BYTES", 3000)
        out = writer.RecordWriter(file, Run(replace(plan.header, rounds=1, gauges=gauges, synthetic=False)))
        out.write(plan.rounds[0].round)
        for tick in noisy_ticks(plan, 20):
            out.write(tick)
            out.write(events.Reading(tick.t, [60, 1]))
    out.write(events.Progress(2, 0, [1], [5], [9]))
    out.write(events.Iterations(2, 0, [tick.sum]))
    out.write(events.Pause(2, resumes=True))
    out.write(events.LinkDown(2, 0, 5, "it broke"))
    out.write(events.Mismatch(2, 0, 2, 0, 1, 2, 3, True))
    out.write(events.End(2, "mismatch"))
    return file.getvalue().decode()


@pytest.fixture(scope="module")
def record():
    return eventful_record()


@mangles(25)
def test_a_record_with_mangled_fields(tmp_path, record, rng):
    with or_refused():
        export(saved(tmp_path / "in", mangling.fields(rng, record)))


@pytest.mark.parametrize("duration", ["-9000000", "1e308"])
def test_a_tick_with_no_possible_duration_is_damaged(tmp_path, record, duration):
    lines = [line for line in record.splitlines(keepends=True) if '"checkpoint"' not in line]
    lines[2] = re.sub(r'"sum":\[[0-9]+', f'"sum":[{duration}', lines[2])
    run = load(saved(tmp_path / "in", "".join(lines)))
    assert (run.damaged_lines, run.totals.rates().avg[1]) == (1, pytest.approx(100, rel=0.02))


@mangles(15)
def test_a_mangled_log(tmp_path, rng):
    log = rng.choice([rng.choice(sorted(MADE_UP.values())), table(), hpcg(), sparse()])
    with or_refused():
        export(saved(tmp_path / "in", mangling.text(rng, log)))


@mangles(30)
def test_mangled_results_rules_and_baselines(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    victim = rng.choice(list(FOR_RESULT))
    for name, text in FOR_RESULT.items():
        saved(tmp_path / name, mangling.text(rng, text) if name == victim else text)
    for words in ("summary -r rules", "diagnosis -r rules -b baseline", "generate-baseline --summary-rule-file rules"):
        with or_refused():
            assert command.main(f"result {words} -d results --output-dir out".split(), standalone_mode=False) == 0


@mangles(50)
def test_a_mangled_file_of_switches(tmp_path, rng):
    with or_refused():
        hosts = switches.load(saved(tmp_path / "in", mangling.text(rng, rng.choice(SWITCHES))))
        assert set(hostlist.expand(hostlist.fold(hosts))) == set(hosts)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_last_line_of_switches_counts_though_it_is_continued(tmp_path, encoding):
    (tmp_path / "in").write_text("SwitchName=a Nodes=n1\nSwitchName=b \\\n Nodes=n2 \\", encoding)
    assert switches.load(tmp_path / "in") == {"n1": "a", "n2": "b"}


@mangles(30)
def test_mangled_requirements(tmp_path, rng):
    with or_refused():
        text = mangling.text(rng, "hosts: 4\nmodels:\n  MI300X: {gpus: 8, nics: 8, floors: {}}\n")
        assert 0 <= (requirements.load(saved(tmp_path / "in", text)).hosts or 0) <= 10**6


@mangles(100)
def test_a_mangled_value_means_the_same_as_it_is_listed(rng):
    option = rng.choice(list(OPTIONS.values()))
    with or_refused():
        value = option.parse(mangling.text(rng, rng.choice([option.default_text, "1,2,4-8"])), "here")
        assert option.parse(option.text(value), "here") == value
    with or_refused():
        assert parse_size(mangling.text(rng, "1.5 GiB")) % 4 == 0
    with or_refused():
        assert 0 < parse_duration(mangling.text(rng, "1h30m")) < 1e9
    with or_refused():
        assert 0 <= parse_clock(mangling.text(rng, "1:02:03.5")) < 1e13


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("SWEEP_FILE", "a\udcff", "UTF-8"), ("SWEEP_FILE", "a\0", "UTF-8"), ("TB_NIC_FILTER", "(" * 2000, "too deeply")],
    ids=range(3),
)
def test_a_value_that_no_rank_could_take_is_refused(name, text, cause):
    with pytest.raises(UsageError, match=cause):
        OPTIONS[name].parse(text, "here")


@pytest.mark.parametrize("query", ["(a|aa)+$", "(" * 2000, "(a{99999}){99999}"], ids=range(3))
def test_a_filter_that_is_of_no_use_is_plain_text(monkeypatch, query):
    monkeypatch.setattr(regexes, "PATIENCE_SECONDS", 0.02)
    assert list(map(matcher(query), ["a" * 80 + "!", f"with {query}"])) == [False, True]
