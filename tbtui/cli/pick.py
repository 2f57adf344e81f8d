"""`tbtui` alone: the picker, and then the command that was made in it."""

from dataclasses import fields
from functools import partial

import click

from tbtui.cli.handover import become
from tbtui.cli.request import Request, make_job
from tbtui.cli.run_command import run
from tbtui.errors import Status, UsageError
from tbtui.launch.placement import Placement
from tbtui.plan import unheeded
from tbtui.plan.job import Job, Plan, assumed_ranks, make_plan
from tbtui.record import files
from tbtui.record.events import Round
from tbtui.record.recent import recent_runs
from tbtui.report import words as wording
from tbtui.report.dry_run import operation_words
from tbtui.ui.picker.app import Picker
from tbtui.ui.picker.draft import NO, YES, Field
from tbtui.ui.picker.plan_pane import Preview
from tbtui.ui.terminal import show_on_terminal
from tbtui.units import format_clock, plural

_FLAGS = "backend ranks devices fold duration hosts nodes partition account time gpus_per_node share record"
_ASSUMED_GPUS = 8
_RECENT_RUNS = 50
_SHOWN_ROUNDS, _SHOWN_ROUTES = 100, 400


def pick() -> Status:
    picker = make_picker()
    status = show_on_terminal(picker)
    if status == Status.DONE and picker.words:
        become(picker.words)
    return status


def make_picker() -> Picker:
    options = {option.name: option for option in run.params if isinstance(option, click.Option)}
    return Picker([_field(options[name]) for name in _FLAGS.split()], preview, recent_runs(_RECENT_RUNS))


def preview(words: list[str]) -> Preview:
    """Of `tbtui` with these words, which are read as `tbtui run` reads them."""
    assumed = ""
    try:
        request = _request(words[1:])
        job, notices = make_job(request, on_screen=True)
        if request.record:
            files.check_is_free(request.record, request.force)
        devices = job.devices or _ASSUMED_GPUS
        noun = "CPU device" if job.backend == "cpu" else "GPU"
        assumed = f"{plural(job.ranks or 1, 'rank')} of {plural(devices, noun)}"
        assumed += " in one pod" * (noun == "GPU" and (job.ranks or 1) > 1)
        plan = make_plan(job, assumed_ranks(job, devices))
    except (UsageError, click.ClickException, OSError) as error:
        return Preview(assumed, refusal=str(error))
    notices += [*plan.notices, *unheeded.by_plan(job, plan.rounds)]
    with_ranks = (job.ranks or 1) > 1
    rounds = tuple(_routes(round_, with_ranks) for round_ in plan.rounds[:_SHOWN_ROUNDS])
    return Preview(assumed, _summary(job, plan), "", tuple(notices), rounds)


def _request(words: list[str]) -> Request:
    flags = run.make_context("run", words).params
    placement = Placement(**{field.name: flags.pop(field.name) for field in fields(Placement)})
    return Request(placement=placement, **flags)


def _routes(round_: Round, with_ranks: bool) -> tuple[list[str], int]:
    if round_.operations:
        return list(map(operation_words, round_.operations[:_SHOWN_ROUTES])), len(round_.operations)
    served = [t for number, t in enumerate(round_.transfers) if t.partner is None or number < t.partner]
    return [wording.whole_route(round_, transfer, with_ranks) for transfer in served[:_SHOWN_ROUTES]], len(served)


def _summary(job: Job, plan: Plan) -> str:
    limit = format_clock(plan.duration) if plan.duration else None
    if job.pattern.adaptive:
        return "Its rounds follow from the results, and it ends by itself. The first:"
    if plan.later is not None:
        rounds = f"Up to {plural(plan.most_rounds, 'round')}" if plan.most_rounds else "Endless rounds"
        return f"{rounds}, made as it goes{f', for {limit} at most' if limit else ''}. The first:"
    transfers = [transfer for round_ in plan.rounds for transfer in round_.transfers]
    sizes = [transfer.bytes for transfer in transfers if not transfer.laps]
    counts = [plural(len(plan.rounds), "round")]
    counts += [f"{plural(len(sizes), 'transfer')} of {wording.size_range(sizes)}"] if sizes else []
    counts += [plural(games, "ping-pong")] if (games := (len(transfers) - len(sizes)) // 2) else []
    if plan.values["NUM_ITERATIONS"]:
        return f"{', '.join(counts)}; run once."
    return f"{', '.join(counts)}; repeats {f'for {limit}' if limit else 'until it is stopped'}."


def _field(option: click.Option) -> Field:
    choices = (NO, YES) if option.is_flag else tuple(getattr(option.type, "choices", ()))
    check = partial(_check, option, choices)
    return Field(option.opts[0], "Where and how long", option.help or "", check, "".join(choices[:1]), choices=choices)


def _check(option: click.Option, choices: tuple[str, ...], text: str) -> None:
    kind = click.Choice(choices, case_sensitive=False) if choices else option.type
    try:
        if text:
            kind.convert(text, option, None)
    except click.BadParameter as error:
        raise UsageError(error.message) from None
