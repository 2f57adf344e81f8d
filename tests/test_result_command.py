"""`tbtui result` and the exports that use rules: reading, writing and refusing."""

import html
import json
import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from synthetic import planned, tick, write_record

from tbtui.errors import UsageError
from tbtui.record.events import End, Mismatch
from tbtui.report.markup import Table, markdown
from tbtui.rules.from_run import results_of
from tbtui.rules.sources import read_results

pytestmark = pytest.mark.system

DATA = b'{"b/x": 1.5, "b/y": 2, "node": "a"}\n{"b/y": 4, "node": "b", "b/x": 1.0}\n'
RULES = """\
superbench:
  rules:
    first: {categories: C, metrics: b/, statistics: mean, function: variance, criteria: 'lambda x: x >= 0.25 or x < -1'}
    again: {categories: D, metrics: b/x, function: variance, criteria: 'lambda x: max(x, 0) > 0.1'}
"""
DIAGNOSIS = "result diagnosis -d data.jsonl -r rules.yaml -b baseline.json --output-dir out"


@pytest.fixture
def files(tbtui):
    (tbtui.folder / "data.jsonl").write_bytes(DATA)
    (tbtui.folder / "rules.yaml").write_text(RULES)
    (tbtui.folder / "baseline.json").write_text('{"b/x": 1.2, "b/y": 4, "b": 1}')
    return tbtui.folder


def rows_of(*paths):
    results = read_results(paths)
    return [(name, *results.row(node)) for node, name in enumerate(results.nodes)], results.notices


@pytest.mark.parametrize(
    "saved",
    [
        DATA,
        DATA.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + DATA,
        b"\n" + DATA.replace(b"\n", b"\n \n"),
        DATA.rstrip(),
    ],
)
def test_results_as_people_save_them(tmp_path, saved):
    (tmp_path / "data.jsonl").write_bytes(saved)
    assert rows_of(tmp_path / "data.jsonl") == ([("a", 1.5, 2), ("b", 1.0, 4)], [])


def test_nan_is_missing_and_infinity_is_a_number(tmp_path):
    (tmp_path / "data.jsonl").write_text('{"b/x": NaN, "node": ": NaN"}\n{"b/x":-Infinity,"b/y":NaN,"node":"b"}')
    assert rows_of(tmp_path / "data.jsonl")[0] == [(": NaN", None, None), ("b", float("-inf"), None)]


def test_a_last_line_cut_short_is_left_out_with_a_notice(tmp_path):
    for length in range(DATA.index(b"\n") + 2, len(DATA) - 1):
        (tmp_path / "data.jsonl").write_bytes(DATA[:length])
        rows, [notice] = rows_of(tmp_path / "data.jsonl")
        assert (rows, "data.jsonl:2: the last line is cut short" in notice) == ([("a", 1.5, 2)], True)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"", "data.jsonl is empty"),
        (DATA[:20] + b"\n" + DATA, "data.jsonl:1: "),
        (DATA + b'{"b/x": 1,, "node": "c"}\n', "data.jsonl:3: .* column 11"),
        (DATA.rstrip() + b",\n", "data.jsonl:2: Extra data"),
        (DATA + b"[1]\n", "data.jsonl:3: the line is not an object"),
        (DATA + b'{"b/x": 1}\n', "data.jsonl:3: the line names no node"),
        (DATA.decode().encode("utf-16"), "data.jsonl:1: the text is not UTF-8"),
    ],
)
def test_f1_a_corrupt_line_is_named_and_nothing_is_written(tbtui, files, saved, message):
    (files / "data.jsonl").write_bytes(saved)
    result = tbtui("result summary -d data.jsonl -r rules.yaml")
    assert (result.returncode, result.stdout) == (2, "")
    assert re.fullmatch(f"Error: {message}.*\n", result.stderr)
    assert not (files / "outputs").exists()


def test_several_files_and_folders(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "1.jsonl").write_bytes(DATA)
    (tmp_path / "deep/2.jsonl").write_text('{"c/z": 7, "node": "a"}\n{"b/x": 9.5, "node": "b"}\n')
    (tmp_path / "monitor.jsonl").write_text('{"cpu": 1}\n')
    rows, [notice] = rows_of(tmp_path, tmp_path / "1.jsonl")
    assert rows == [("a", 1.5, 2, 7), ("b", 1.0, 4, None), ("b", 9.5, None, None)]
    assert "monitor.jsonl holds neither" in notice


def test_the_summary_is_printed_and_written_to_a_new_folder(tbtui, files):
    result = tbtui("result summary -d data.jsonl -r rules.yaml")
    [written] = files.glob("outputs/????-??-??_??-??-??/results-summary.md")
    table = (
        "## C\n| metric | statistics | values |\n| --- | --- | --- |\n| b/x | mean | 1.25 |\n| b/y | mean | 3.0 |\n\n"
    )
    assert result.stdout == written.read_text() == table


def test_f10_every_format_has_the_same_facts(tbtui, files):
    for format_ in ("excel", "json", "jsonl", "md", "html"):
        result = tbtui(f"{DIAGNOSIS} --output-file-format {format_} --decimal-place-value 0")
        assert (result.returncode, result.stdout.splitlines()[:2]) == (0, ["1 of 2 nodes flagged.", "a: C,D"])
    out = files / "out/diagnosis_summary"
    [record] = json.loads(out.with_suffix(".json").read_text())
    assert (record["index"], record["b/x"], record["b/y"]) == ("a", 0.25, -0.5)
    assert json.loads(out.with_suffix(".jsonl").read_text())["b/x"] == 0.25
    assert re.search(r"\| 25\.0\d*% \| -50.0% \|\n$", out.with_suffix(".md").read_text())
    assert "<td>-50.0%</td>" in out.with_suffix(".html").read_text()
    violating, sound = openpyxl.load_workbook(out.with_suffix(".xlsx"))["Not Accept"]["D2":"E2"][0]
    assert (violating.value, violating.number_format) == (pytest.approx(0.25), "0.00%")
    assert (violating.fill.fgColor.rgb, sound.fill.fill_type) == ("FFFFC7CE", None)


def test_f10_f12_output_all_has_raw_values_and_a_true_count(tbtui, files):
    tbtui(f"{DIAGNOSIS} --output-file-format md --output-all")
    lines = (files / "out/diagnosis_summary.md").read_text().splitlines()
    assert re.fullmatch(r"\| a \| False \| 2 \| C,D \| .* \| 1.5 \| 2 \|", lines[2])
    assert lines[3] == "| b | True | 0 | N/A | N/A | 1.0 | 4 |"


def test_f12_a_repeated_node_is_refused_in_a_diagnosis(tbtui, files):
    (files / "data.jsonl").write_bytes(DATA * 2)
    result = tbtui(DIAGNOSIS)
    assert (result.returncode, "a has results in both data.jsonl:1 and data.jsonl:3" in result.stderr) == (2, True)


def test_f13_names_stay_text(tbtui, files):
    node, metric = "=1+1", "b/<b>g*_to_g*|\x1b[2J"
    (files / "data.jsonl").write_text(json.dumps({metric: 1, "b/x": 1, "node": node}))
    for format_ in ("html", "excel"):
        result = tbtui(f"result summary -d data.jsonl -r rules.yaml --output-dir out --output-file-format {format_}")
        assert "\x1b" not in result.stdout
    assert "<td>b/&lt;b&gt;g*_to_g*|?[2J</td>" in (files / "out/results-summary.html").read_text()
    cell = openpyxl.load_workbook(files / "out/results-summary.xlsx")["Raw Data"]["A2"]
    assert (cell.value, cell.data_type) == (node, "s")


@given(st.lists(st.sampled_from([*"*_`~|\\<>&[]()!#; ab1-", "&amp;", "<b>", "](x)", "<a@b.c>"]), max_size=12))
def test_f13_markdown_shows_a_name_as_it_is(pieces):
    name = " ".join(("b/" + "".join(pieces)).split())
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown([Table(name, ["h"], [[name]])]))
    for shown in re.findall(r"<(?:h2|td)>(.*)</(?:h2|td)>", page):
        assert ("<" not in shown, html.unescape(shown)) == (True, name)
    assert "<td>" in page


def test_a_run_is_a_line_for_each_host():
    run = planned(devices=2)
    run.apply(tick(run, 0, [64, 32, 16, 8]))
    run.apply(End(1, "done"))
    results = results_of(run)
    assert {name.partition("/")[0] for name in results.metrics} == {"transfers:podring-256M-synthetic"}
    assert results.nodes == ["node01", "node02"]
    assert dict(zip((name.partition("/")[2] for name in results.metrics), results.values.tolist(), strict=True)) == {
        "gfx_gpu0_to_gpu1_bw": [64, 16],
        "gfx_gpu1_to_remote_bw": [32, 8],
        "gfx_min_bw": [32, 8],
        "gfx_avg_bw": [48, 12],
        "gfx_max_bw": [64, 16],
        "wrong_transfers": [0, 0],
        "return_code": [0, 0],
    }


@pytest.mark.parametrize(
    ("events", "codes"),
    [
        ([], [None, None]),
        ([End(1, "stopped")], [0, None]),
        ([End(1, "broken", "lost")], [3, 3]),
        ([Mismatch(1, 0, 0, 0, 1, 1, 2, True), End(1, "mismatch")], [1, None]),
    ],
)
def test_a_hosts_return_code_is_0_only_if_all_its_links_were_checked(events, codes):
    run = planned(devices=2, GROUP_SIZE=2)
    for event in (tick(run, 0, [64, 32]), *events):
        run.apply(event)
    assert [results_of(run).row(node)[-1] for node in (0, 1)] == codes


def test_a_host_is_not_flagged_for_a_link_that_it_was_never_meant_to_have(tbtui):
    write_record(tbtui.record, ranks=3, devices=8, GROUP_SIZE=12)
    rule = "{categories: C, metrics: 'transfers:.*/.*_to_', function: value, criteria: 'lambda x: x < 1'}"
    (tbtui.folder / "links.yaml").write_text(f"superbench: {{rules: {{links: {rule}}}}}")
    assert tbtui("result diagnosis -d run.jsonl -r links.yaml").stdout == "0 of 3 nodes flagged.\n"


def test_an_export_tells_what_it_left_out_and_spares_its_inputs(tbtui, files):
    (files / "data.jsonl").write_bytes(DATA[:-9])
    assert "cut short" in tbtui("export data.jsonl -o out.jsonl").stderr
    assert tbtui("export data.jsonl -o out.md").returncode == 0
    assert "cut short" in (files / "out.md").read_text()
    assert tbtui("export data.jsonl --rules rules.yaml -b baseline.json -o baseline.json").returncode == 2


def test_a_damaged_file_in_a_folder_is_not_passed_over(tmp_path):
    (tmp_path / "good.jsonl").write_bytes(DATA)
    (tmp_path / "bad.jsonl").write_bytes(DATA[:12] + b"\n" + DATA)
    with pytest.raises(UsageError, match=r"bad\.jsonl:1: "):
        read_results([tmp_path])


def test_a_run_and_its_export_give_the_same_summary(tbtui):
    write_record(tbtui.record)
    assert tbtui("export run.jsonl -o results.jsonl").returncode == 0
    from_run, from_export = (
        tbtui(f"result summary -d {name}.jsonl -r transfers").stdout for name in ("run", "results")
    )
    assert from_run == from_export
    assert re.search(r"gfx_gpu1_to_gpu2_bw \| min \| 50\.\d+ \|", from_run)
    assert tbtui("export results.jsonl -o run.jsonl").returncode == 2


def test_the_diagnosis_example_as_its_comment_runs_it(tbtui):
    write_record(tbtui.record)
    assert tbtui("result generate-baseline -d run.jsonl -sr transfers --output-dir .").returncode == 0
    result = tbtui("result diagnosis -d run.jsonl -r diagnosis_example -b baseline.json")
    assert result.stdout.splitlines()[:2] == ["1 of 2 nodes flagged.", "node01: SlowLink,Uneven"]


@pytest.mark.parametrize("suffix", ["txt", "md", "html", "json", "svg"])
@pytest.mark.parametrize("subject", ["data.jsonl --rules rules.yaml -b baseline.json", "run.jsonl --rules transfers"])
def test_exports_with_rules(tbtui, files, subject, suffix):
    run = write_record(tbtui.record)
    assert tbtui(f"export {subject} -o out.{suffix}").returncode == 0
    written = (files / f"out.{suffix}").read_text()
    if "data" in subject:
        assert "1.25" in written and "C,D" in written
    else:
        assert "gfx_min_bw" in written and "Synthetic" in written
        assert str(round(run.totals.rates().avg[run.index.flows[1].slot], 2)) in written


def test_results_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("tbtui.rules.results._MOST_CELLS", 3)
    (tmp_path / "data.jsonl").write_bytes(DATA)
    with pytest.raises(UsageError, match=r"data\.jsonl:2: nodes times metrics is over 3"):
        read_results([tmp_path / "data.jsonl"])
