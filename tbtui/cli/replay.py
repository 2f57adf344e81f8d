"""tbtui --replay."""

from tbtui.cli.console import has_terminal, show, tell, tell_notices
from tbtui.cli.subject import Subject
from tbtui.errors import Status


def replay_subject(subject: Subject, headless: bool) -> Status:
    if headless or not has_terminal():
        show(subject.as_text())
        tell_notices(subject.notices)
        return Status.DONE

    from tbtui.cli.play import play
    from tbtui.ui.app import Monitor
    from tbtui.ui.results_app import ResultsViewer
    from tbtui.ui.svg import Still
    from tbtui.ui.terminal import show_on_terminal

    if not subject.is_run:
        return show_on_terminal(ResultsViewer(subject.path, subject.choice))
    rules = subject.choice if subject.wants_rules else None
    if subject.logged:
        # A log has no times to play it by.
        status = show_on_terminal(Monitor(Still(subject.shown), rules, subject.terms.judge()))
        tell(subject.headline[0])
        return status
    return play(subject.path, subject.terms, rules)
