"""RDMA over soft-RoCE in the QEMU guest. It shows logic and data, not speed or GPU memory."""

import contextlib
import shlex
import sys

import pytest
from guest import MEND_FABRIC, PACKET_BYTES, PATIENCE, SEPARATE_RAILS, boot
from harness import PROGRAM, ROOT

from tbtui.errors import UsageError
from tbtui.record.reader import load

pytestmark = [pytest.mark.system, pytest.mark.timeout(2 * PATIENCE)]

SIZE = 1024**2
ITERATIONS = 3


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    with boot(tmp_path_factory.mktemp("guest")) as guest:
        yield guest


@pytest.fixture
def guest(booted):
    booted.run(MEND_FABRIC)
    return booted


def start(guest, words, **environment):
    options = f"{SIZE} --backend cpu --ranks 2 --devices 2 --timeout {PATIENCE} --record r.jsonl"
    return guest.start(f"{shlex.join(PROGRAM)} run {words} {options}", **environment)


def finish(job, status=0):
    assert job.wait().returncode == status, job.output
    return load(job.folder / "r.jsonl")


def run_counted(guest, preset, **environment):
    """The run, and how many transfers' worth of packets each NIC received in an iteration."""
    before = guest.received_packets()
    run = finish(start(guest, preset, NUM_ITERATIONS=ITERATIONS, NUM_WARMUPS=0, **environment))
    packets = [after - first for first, after in zip(before, guest.received_packets(), strict=True)]
    return run, [count * PACKET_BYTES / (ITERATIONS * SIZE) for count in packets]


def samples(run, flow):
    return run.round_total(flow.round).n[flow.series]


def nics_of(flow):
    return {nic.partition(":")[2] for nic in (flow.transfer.src_nic, flow.transfer.dst_nic)}


@pytest.mark.parametrize("tests", ["inside_guest.py", "inside_guest_numa.py"])
def test_inside_the_guest(guest, tests):
    options = ["--noconftest", "-p", "no:cacheprovider", "-p", "timeout", "-v"]
    command = [sys.executable, "-m", "pytest", *options, str(ROOT / "tests/system" / tests)]
    guest.run(shlex.join(command), PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)


@pytest.mark.parametrize("queue_pairs", [1, 4])
@pytest.mark.parametrize("reads", [0, 1])
def test_nicrings_covers_both_rails(guest, reads, queue_pairs):
    run, received = run_counted(guest, "nicrings", USE_RDMA_READ=reads, NUM_QUEUE_PAIRS=queue_pairs)
    assert run.validation == "passed"
    assert [nics_of(flow) for flow in run.index.flows] == [{"rxe0"}, {"rxe0"}, {"rxe1"}, {"rxe1"}]
    for flow in run.index.flows:
        transfer = flow.transfer
        assert (transfer.path, transfer.sub_execs, samples(run, flow)) == ("verbs", queue_pairs, ITERATIONS)
        assert transfer.exe == (transfer.dst if reads else transfer.src)
    assert min(received) >= 2


def test_each_hop_of_a_podring_has_a_cpu_and_a_nic_figure(guest):
    run, received = run_counted(guest, "podring", NUM_QUEUE_PAIRS=1)
    assert (run.validation, len(run.index.links)) == ("passed", 4)
    for link in run.index.links:
        assert (link.direct.transfer.executor, link.nic.transfer.path) == ("CPU", "verbs")
        assert [samples(run, flow) for flow in link.flows] == [ITERATIONS, ITERATIONS]
    assert min(received) >= 2


def test_a_filter_leaves_the_other_nic_alone(guest):
    run, received = run_counted(guest, "nicrings", TB_NIC_FILTER="rxe[1-9]")
    assert (run.validation, [nics_of(flow) for flow in run.index.flows]) == ("passed", [{"rxe1"}, {"rxe1"}])
    assert (received[0], received[1] >= 2) == (0, True)


def test_a_hop_between_unconnected_rails_has_no_path(guest):
    guest.run(SEPARATE_RAILS)
    job = start(guest, "podring", NUM_QUEUE_PAIRS=1, NUM_ITERATIONS=ITERATIONS)
    run = finish(job)
    crossing = {(link.round, link.nic.number) for link in run.index.links if len(nics_of(link.nic)) == 2}
    assert set(run.links_down) == crossing != set()
    assert all(down.no_path for down in run.links_down.values())
    assert all(samples(run, link.direct) == ITERATIONS for link in run.index.links)
    assert (run.validation, "NO PATH" in job.output) == ("passed", True)


def test_the_other_links_go_on_when_a_nic_goes_down(guest):
    job = start(guest, "nicrings --duration 25s")

    def recorded(condition):
        def reached():
            assert not job.has_ended, job.output
            with contextlib.suppress(UsageError):
                return condition(run := load(job.folder / "r.jsonl")) and run

        return guest.wait_until(reached, lambda: f"the record of\n{job.output}")

    recorded(lambda run: run.index.flows and all(samples(run, flow) for flow in run.index.flows))
    guest.run("ip link set net1 down")
    at_failure = recorded(lambda run: len(run.links_down) == 2)
    run = finish(job, status=3)
    for flow in run.index.flows:
        if nics_of(flow) == {"rxe1"}:
            assert (run.fault(flow), "rxe1" in run.links_down[flow.round, flow.number].reason) == ("link down", True)
        else:
            assert (run.fault(flow), samples(run, flow) > samples(at_failure, flow) + 1) == (None, True)
    assert run.round_passed(0)


def test_a_check_opens_and_closes_each_nic_in_turn(guest):
    run = finish(start(guest, "acceptance --duration 1", NUM_ITERATIONS=1, NUM_WARMUPS=0), status=3)
    looped = [nics_of(flow) for flow in run.index.flows if flow.transfer.path == "verbs"]
    assert (run.end.how, run.validation, looped[:2]) == ("done", "passed", [{"rxe0"}, {"rxe1"}])
