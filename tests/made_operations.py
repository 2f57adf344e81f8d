"""Runs of collectives and sparse routines, made up for tests."""

from made_runs import Maker, finished, sampled
from msgspec.structs import replace

from tbtui.record.events import End, Ring, Round, Series, Tick
from tbtui.record.operations import Operation

MIB = 2**20


def round_of(number, operations, **labels):
    series = [Series("operation", "ns", operation=at) for at in range(len(operations))]
    return Round(number, 0, [], series, labels=labels, operations=operations)


def timed(round_id, *ns, t=None, n=10):
    return Tick(t or round_id + 1, round_id, [n] * len(ns), [n * one for one in ns], list(ns), list(ns), 1)


def collective_rounds(groups, sizes, name="allreduce", first=0):
    def one(devices, size):
        return Operation("collective", name, tuple(devices), "RCCL", f"rccl-bw:{name}-r{len(devices)}", size)

    return [round_of(at, [one(g, size) for g in groups], size=size) for at, size in enumerate(sizes, first)]


def groups_of(make, size):
    names = [device.name for rank in make.ranks for device in rank.devices]
    return [names[at : at + size] for at in range(0, len(names), size)]


def allreduce(ranks=2, devices=4, group=4, sizes=(8 * MIB, 64 * MIB, 1024 * MIB), slow=None, ends=True, **header):
    """A call takes 100 us and a ns for each 100 bytes, and twice that in the group `slow`."""
    make = Maker(ranks, devices)
    groups = groups_of(make, group)
    header = {"preset": "allreduce", "layout": "collective", "synthetic": False} | header
    run = make.run(collective_rounds(groups, sizes), size=0, header=header)
    for at, size in enumerate(sizes):
        run.apply(timed(at, *((1e5 + size / 100) * (1 + (g == slow)) for g in range(len(groups)))))
    if ends:
        run.apply(End(run.t, "done"))
    return run


def sparse(ranks=2, devices=4, routines=("axpyi", "spmv", "csrsv"), slow=None, ends=True, **header):
    """The n-th routine does 100 n GFLOP/s, and half of that on the device `slow`."""
    make = Maker(ranks, devices)
    (names,) = groups_of(make, ranks * devices)

    def one(at, routine, device):
        return Operation(
            "sparse", routine, (device,), "rocSPARSE" if at else "kernel", "sparse", 10**9, 10**8 * (at + 1)
        )

    rounds = [
        round_of(at, [one(at, r, name) for name in names], routine=r, side=10 + at) for at, r in enumerate(routines)
    ]
    run = make.run(rounds, size=0, header={"preset": "sparse", "layout": "sparse", "synthetic": False} | header)
    for at in range(len(routines)):
        run.apply(timed(at, *(1e6 * (1 + (name == slow)) for name in names)))
    if ends:
        run.apply(End(run.t, "done"))
    return run


def ring_rounds(make, groups, first=0):
    """One round, with a ring over each group."""
    rings = [Ring(number, list(members)) for number, members in enumerate(groups)]
    transfers = [replace(make.copy(src, dst), ring=ring.id) for ring in rings for src, dst in ring.hops]
    series = [Series("bandwidth", "ns", at) for at in range(len(transfers))]
    return [Round(first, 0, transfers, series, rings)]


def ring_run(make, groups, *gbps, **header):
    run = make.run(ring_rounds(make, groups), header={"preset": "podring", "synthetic": False} | header)
    return finished(run, gbps)


def mixed(ends=True):
    """Rings over two hosts' devices, whose slowest hops have 180 and 160 GB/s, and then an allreduce on each."""
    make = Maker(2, 4)
    groups = groups_of(make, 4)
    rounds = [*ring_rounds(make, groups), *collective_rounds(groups, [8 * MIB, 1024 * MIB], first=1)]
    run = make.run(rounds, header={"synthetic": False})
    run.apply(sampled(run, 0, 181, 180, 182, 183, 184, 185, 160, 186))
    run.apply(timed(1, 2e5, 2e5))
    run.apply(timed(2, 1e7, 1e7))
    if ends:
        run.apply(End(run.t, "done"))
    return run
