"""A record that ends within a line, as a killed writer or a broken copy leaves it."""

import gzip
import zlib

import pytest
from msgspec.structs import replace
from synthetic import as_json, noisy_ticks, planned

from tbtui.record import timeline, writer
from tbtui.record.events import End, Pause, Phase
from tbtui.record.reader import load


@pytest.fixture
def lines(tmp_path, monkeypatch):
    """Of two phases. Low limits give a short record every kind of line."""
    monkeypatch.setattr(writer, "_CHECKPOINT_GAP_BYTES", 2**40)
    monkeypatch.setattr(timeline, "_RECENT_TICKS", 2)
    monkeypatch.setattr(timeline, "_BATCH_TICKS", 2)
    run = planned(ranks=1, devices=1)
    run.header = replace(run.header, settings=[], rounds=1)
    ticks = list(noisy_ticks(run, 6))
    second = Pause(0.5), Phase(0.5, run.header), replace(run.rounds[0].round, phase=1), ticks[5], End(0.6, "done")
    with (tmp_path / "whole.jsonl").open("wb") as file:
        recorder = writer.RecordWriter(file, run)
        for event in (*ticks[:5], *second):
            recorder.write(event)
    return (tmp_path / "whole.jsonl").read_bytes().splitlines(keepends=True)


def opened(folder, content):
    """Under a new name, since what has been unpacked is known by its name and time."""
    path = folder / f"{len(content)}.jsonl"
    path.write_bytes(content)
    return load(path)


def figures(run):
    return [
        (p.t, p.end, p.validation, p.paused, [*map(p.round_total, p.rounds)], len(p.times.spans)) for p in run.phases
    ]


@pytest.mark.parametrize("kind", ["tick", "stretch", "checkpoint", "pause", "phase", "round", "end"])
def test_only_the_cut_line_is_lost(tmp_path, lines, kind):
    at = max(at for at, line in enumerate(lines) if line.startswith(b'{"type":"%s"' % kind.encode()))
    before, line = b"".join(lines[:at]), lines[at]
    without = figures(opened(tmp_path, before))
    for length in range(1, len(line) - 1):
        run = opened(tmp_path, before + line[:length])
        assert (figures(run), run.damaged_lines) == (without, 1)
        assert run.validation != "passed"
    assert as_json(opened(tmp_path, before + line[:-1])) == as_json(opened(tmp_path, before + line))


def test_a_cut_gzip_file_has_all_the_lines_that_can_be_unpacked(tmp_path, lines):
    packed = gzip.compress(b"".join(lines))
    by_count = [None, *(figures(opened(tmp_path, b"".join(lines[: at + 1]))) for at in range(len(lines)))]
    (folder := tmp_path / "gzipped").mkdir()
    for length in range(len(packed) - 300, len(packed)):
        count = zlib.decompressobj(wbits=31).decompress(packed[:length]).count(b"\n")
        run = opened(folder, packed[:length])
        assert (figures(run), run.damaged_lines) == (by_count[count], 1)
