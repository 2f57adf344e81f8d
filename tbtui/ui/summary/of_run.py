"""The Summary tab of a run."""

from functools import partial
from typing import cast

from tbtui.rules.analysis import RuleChoice, choose_rules
from tbtui.rules.from_run import results_of
from tbtui.ui.app import Monitor, marks
from tbtui.ui.state.frame import Frame
from tbtui.ui.summary.tab import Data, SummaryTab


def _data(frame: Frame) -> Data:
    run = frame.run
    return Data(marks(frame), partial(results_of, run), is_growing=run.header.endless and not run.end)


class RunSummaryTab(SummaryTab):
    def __init__(self, frame: Frame, id: str) -> None:
        app = cast(Monitor, self.app)
        rules = app.rules or choose_rules(None, None, for_run=True)
        super().__init__(lambda: _data(app.frame), rules)

    def pick(self, choice: RuleChoice) -> None:
        """For exports, and for the next phase's tab, too."""
        super().pick(choice)
        cast(Monitor, self.app).rules = choice
