"""The tables of the text report. A preset's `layout` names a module here, which has a LAYOUT."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

# A preset's layout is checked before the ranks start, and NumPy would hold that up.
if TYPE_CHECKING:
    from tbtui.record.run import Run
    from tbtui.record.totals import Rates
    from tbtui.verdict.findings import Verdict

FALLBACK = "transfers"


class Layout(NamedTuple):
    # As in "[Rings Related]".
    section: str
    tables: Callable[["Run", "Rates"], Iterable[str]] = lambda *_: ()
    # What is known before the first iteration.
    banner: Callable[["Run"], Iterable[str]] = lambda _: ()
    # Of a preset whose job is to check: what it ends with, also when the screen is left.
    conclusion: Callable[["Run", "Verdict"], Iterable[str]] = lambda *_: ()


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def find(name: str) -> Layout:
    """A record of a later release may name one that is unknown here."""
    layout: Layout = importlib.import_module(f"{__name__}.{name if name in names() else FALLBACK}").LAYOUT
    return layout
