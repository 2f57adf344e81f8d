"""Plans and runs of the sweeps, on made-up hardware."""

import itertools

from msgspec.structs import replace
from synthetic import make_job

from tbtui.plan import preset as presets
from tbtui.plan.choices import choose
from tbtui.plan.job import assumed_ranks, make_plan
from tbtui.record.codec import decode, encode
from tbtui.record.events import FORMAT, Header, Tick
from tbtui.record.routes import route
from tbtui.record.run import Run
from tbtui.report import layouts

CUS = 120


def job_and_ranks(name, devices=4, ranks=1, backend="hip", job=None, change=lambda rank: rank, **options):
    made = make_job(name, ranks, backend, **options)
    preset = presets.load(presets.find(name))
    on_hip = {key: text for key, text in (preset.hip_options or {}).items() if key not in options}
    made = replace(made, hip_choices=choose(on_hip, on_hip, {}, []), **job or {})
    found = assumed_ranks(made, devices)
    if backend != "cpu":
        found = [replace(rank, devices=[replace(d, compute_units=CUS) for d in rank.devices]) for rank in found]
    return made, list(map(change, found))


def plan_of(name, **shape):
    return make_plan(*job_and_ranks(name, **shape))


def routes(round_, with_ranks=False):
    return " ".join(route(transfer, with_ranks) for transfer in round_.transfers)


def run_of(name, **shape):
    job, ranks = job_and_ranks(name, **shape)
    plan = make_plan(job, ranks)
    fields = FORMAT, "", job.command, name, job.layout, job.backend, job.size, plan.settings, {}, ranks
    run = Run(Header(*fields, rounds=len(plan.rounds), synthetic=True))
    for round_ in plan.rounds:
        run.apply(round_)
    return run


def timed(run, number, *milliseconds, checks=1):
    """An iteration, with a time for the round's first series in turn."""
    ns = [ms * 1e6 for ms in milliseconds]
    ns += [0] * (len(run.rounds[number].round.series) - len(ns))
    run.apply(Tick(1, number, [int(value > 0) for value in ns], ns, ns, ns, checks))


def lines_of(run):
    return list(layouts.find(run.header.layout).tables(run, run.totals.rates()))


def table_of(run):
    return [[cell.strip() for cell in line.split("│")[1:-1]] for line in lines_of(run) if line.startswith("│")]


def endless(name, **shape):
    """A run without a round, and a round and its tick for each step of it, as they come from a rank."""
    job, ranks = job_and_ranks(name, **shape)
    plan = make_plan(job, ranks)
    fields = FORMAT, "", job.command, name, job.layout, job.backend, job.size, plan.settings, {}, ranks

    def steps():
        for round_ in itertools.chain(plan.rounds, plan.later):
            ns = [10**6 + round_.id] * len(round_.series)
            yield decode(encode(round_)), Tick((round_.id + 1) / 3, round_.id, [1] * len(ns), ns, ns, ns, 1)

    return Run(Header(*fields, endless=True, synthetic=True)), steps()
