"""From a wish on the screen to the next phase of a live run."""

import dataclasses
from typing import cast

from msgspec.structs import replace

from tbtui.cli.request import Request, make_job
from tbtui.errors import UsageError
from tbtui.launch.orders import Change
from tbtui.launch.session import Session
from tbtui.plan.job import Job
from tbtui.plan.site import BackendName
from tbtui.plan.sources import as_utf8
from tbtui.plan.steering import FIXED_OPTIONS, Answer, Wish, needs_fresh_ranks
from tbtui.report.follow_up import LAUNCH_FLAGS, flags_of


class SessionHelm:
    def __init__(self, session: Session, request: Request, job: Job) -> None:
        self._session = session
        self._header = session.run.header
        # The ranks have settled the back end.
        self._request = dataclasses.replace(request, backend=cast(BackendName, self._header.backend))
        # One for each phase.
        self.jobs = [job]
        self._fixed = tuple(text for text in request.assignments if _name(text) in FIXED_OPTIONS)
        free = tuple(text for text in request.assignments if _name(text) in job.choices.keys() - FIXED_OPTIONS)
        self.wish = Wish(request.what, request.size, free, request.words)

    @property
    def is_live(self) -> bool:
        return not self._session.wait(0)

    def toggle_pause(self) -> None:
        self._session.orders.pause(not self._session.look(lambda run: run.paused))

    def change(self, wish: Wish, answer: Answer) -> None:
        try:
            job, notices = self._make_job(wish)
        except UsageError as error:
            answer(str(error))
            return

        def accept() -> None:
            self.jobs.append(job)
            self.wish = wish
            answer(None)

        self._session.orders.change(Change(job, notices, accept, answer))

    def _make_job(self, wish: Wish) -> tuple[Job, list[str]]:
        first = self.jobs[0]
        job, notices = make_job(dataclasses.replace(self._request, **wish._asdict()), on_screen=True)
        if needs_fresh_ranks(job.pattern):
            raise UsageError(f"{job.preset} needs ranks of its own. Quit, and start it with tbtui run.")
        fixed = {name: choice for name, choice in first.choices.items() if name in FIXED_OPTIONS & job.choices.keys()}
        notices += [
            f"{name} is set, but has no effect: it cannot change while the ranks run."
            for name in sorted(FIXED_OPTIONS & job.choices.keys())
            if job.choices[name].source != "default" and job.choices[name] != fixed.get(name)
        ]
        assignments = [*wish.assignments, *(text for text in self._fixed if _name(text) in fixed)]
        # The command that would run this phase alone.
        command = ["tbtui", "run", *filter(None, (wish.what, wish.size, *wish.words))]
        command += [word for text in assignments for word in ("--set", text)]
        command += [word for flag in flags_of(self._header, LAUNCH_FLAGS) for word in flag]
        # To a check it would be the length of a soak, and not the end of the run.
        duration = None if job.pattern.adaptive or first.pattern.adaptive else job.duration
        return replace(
            job, command=list(map(as_utf8, command)), choices=job.choices | fixed, duration=duration
        ), notices


def _name(assignment: str) -> str:
    return assignment.partition("=")[0].strip().upper()
