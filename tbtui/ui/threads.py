"""Work off the screen's thread."""

from collections.abc import Callable

from textual.dom import DOMNode


def on_a_thread(node: DOMNode, work: Callable[[], None]) -> None:
    """Textual's workers are in a cycle that is seldom collected, so none may keep `work`, and a run with it."""
    waiting = [work]
    node.run_worker(lambda: waiting.pop()(), thread=True)
