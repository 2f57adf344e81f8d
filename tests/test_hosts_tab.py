"""What the Hosts tab shows."""

import asyncio

import pytest
from fake_sysfs import server
from msgspec.structs import replace
from synthetic import planned
from textual.app import App

from tbtui.hardware import amd_smi
from tbtui.hardware.inventory import describe
from tbtui.hardware.telemetry import Sensors
from tbtui.record.events import Reading, Series
from tbtui.record.run import Run
from tbtui.ui.hosts.tab import HostsTab
from tbtui.ui.state.frame import Frame
from tbtui.ui.state.selection import Selection

PORT = "sys/class/infiniband/mlx5_1/ports/1"


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(amd_smi, "library", lambda: None)
    return server(tmp_path, pairs=8)


def run_of(ranks, gauges=()):
    return Run(replace(planned().header, ranks=ranks, gauges=list(gauges)))


def watched(host, addresses=None):
    rank = describe(host.rank(0, addresses), "hip", root=host.root)
    sensors = Sensors(rank, "hip", root=host.root)
    return run_of([rank], sensors.gauges), sensors


def screens(run, *steps, size=(80, 22)):
    """The lines, with single spaces, at first and after each step: a key, a reading, or another run."""

    async def drive():
        tab, seen = HostsTab(Frame(run.snapshot(), "LIVE"), id="hosts"), []
        tab.styles.height = "1fr"
        async with App().run_test(size=size) as pilot:
            pilot.app.selection = Selection()
            await pilot.app.mount(tab)
            tab.focus_first()
            for step in (run, *steps):
                if isinstance(step, Reading):
                    run.apply(step)
                if isinstance(step, str):
                    await pilot.press(step)
                else:
                    tab.frame = Frame((step if isinstance(step, Run) else run).snapshot(), "LIVE")
                await pilot.pause()
                tab.redraw()
                seen.append([" ".join(tab.render_line(y).text.strip("│┃").split()) for y in range(size[1])])
        return seen

    return asyncio.run(drive())


def test_a_host_of_eight_gpus_and_eight_nics_fits_80_columns(host):
    run, sensors = watched(host)
    before, live = screens(run, Reading(1, sensors.read()))
    assert "G7 32/32 x16/16 N/A N/A N/A N/A mlx5_7" in before
    assert "no telemetry" in before[-1]
    assert "R0 node01 8 × AMD Instinct MI300X, 8 NICs" in live
    assert "G7 32/32 x16/16 61 48 412 2100 mlx5_7" in live
    assert "mlx5_7 32/32 x16/16 ACTIVE 400 Eth 9000 G7" in live
    # Its error counters are above 0, but were so from the start.
    assert "▲" not in "".join(live)


def test_trouble_is_marked_and_spelled_out_and_a_replay_starts_without_it(host):
    run, sensors = watched(host)
    run.apply(Reading(1, sensors.read()))
    start = run.snapshot()
    host.write(host.pci(host.gpus[2]), {"current_link_width": 4, "ras/umc_err_count": "ue: 0\nce: 10"})
    host.write(PORT, {"state": "1: DOWN", "counters/symbol_error": 1200})
    first, troubled, again = screens(run, Reading(2, sensors.read()), start, size=(80, 30))
    assert "▲ 1 of 1 host" in troubled[0]
    assert "▲ G2 32/32 x4/16 61 48 412 2100 mlx5_2" in troubled
    assert "PCIe at 32 GT/s x4 of 32 GT/s x16, ecc_corrected +7" in troubled
    assert "▲ mlx5_1 32/32 x16/16 DOWN N/A Eth 9000 G1" in troubled
    assert "port DOWN, symbol_error +1,200" in troubled
    assert again == first


def test_one_late_reading_is_no_trouble_but_lasting_silence_is(host):
    run, sensors = watched(host)
    silent = [Reading(t, [None] * len(sensors.gauges)) for t in (2, 3, 4)]
    _, read, late, _, lost = screens(run, Reading(1, sensors.read()), *silent)
    assert late[:-1] == read[:-1]
    assert "▲ G0 N/A N/A N/A N/A N/A mlx5_0" in lost
    assert "PCIe link no longer readable" in lost


def test_folded_devices_pods_and_ranks_left_out(host):
    run, _ = watched(host, [host.gpus[0]] * 2)
    rank = replace(run.header.ranks[0], host="[b]x\x1b[2J", pod="4c8f/3", left_out="It has 7 GPUs.")
    [shown] = screens(run_of([rank]), size=(120, 24))
    assert shown[1].startswith("▲ R0 [b]x?[2J")
    assert {"✗ left out: It has 7 GPUs.", "pod 4c8f/3"} <= set(shown)
    assert "G1 0000:13:00.0 32/32 x16/16 folded onto G0 mlx5_0" in shown


def test_n_goes_round_the_troubled_among_a_thousand_hosts(host):
    ranks = [host.rank(number) for number in range(1000)]
    gauges = [Series("throttle_thermal", "flag", device=rank.devices[3].name) for rank in ranks]

    def hot(t, *numbers):
        return Reading(t, [int(number in numbers) for number in range(1000)])

    steps = (hot(1), hot(2, 700, 999), "n", hot(3, 5, 700, 999), "n", "n")
    _, calm, marked, found, held, last, around = screens(run_of(ranks, gauges), *steps)
    assert ("▲" in calm[0], "▲ 2 of 1,000 hosts" in marked[0]) == (False, True)
    assert found[1].startswith("▲ R700 node701")
    assert "throttled (heat)" in found
    assert held[1:-1] == found[1:-1]
    assert any(line.startswith("▲ R999") for line in last)
    assert around[1].startswith("▲ R5 ")
