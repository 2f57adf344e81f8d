"""Plays a record on the screen. It imports only what the first frame needs."""

from pathlib import Path
from typing import TYPE_CHECKING

from tbtui.cli.console import tell
from tbtui.cli.terms import Terms
from tbtui.errors import Status
from tbtui.record.playback import Playback
from tbtui.ui.app import Monitor
from tbtui.ui.terminal import show_on_terminal

if TYPE_CHECKING:
    from tbtui.rules.analysis import RuleChoice


def play(path: Path, terms: Terms, rules: "RuleChoice | None" = None) -> Status:
    playback = Playback(path)
    # Who gives rules or a baseline wants their answer for the whole run.
    if playback.whole.end and not (rules or terms.has_baseline):
        playback.play()
    status = show_on_terminal(Monitor(playback, rules, terms.judge()))

    from tbtui.report.verdict_files import Judged, headline

    tell(headline([Judged(run, terms.judge().verdict(run)) for run in playback.whole.phases]))
    return status
