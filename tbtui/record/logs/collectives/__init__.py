"""The output of rccl-tests and nccl-tests."""

from collections.abc import Iterable

from tbtui.record.logs.collectives.reading import drafts_of
from tbtui.record.logs.collectives.split import OPENING, split
from tbtui.record.logs.draft import Draft
from tbtui.record.logs.endings import with_figures
from tbtui.record.logs.lines import Line

__all__ = ["OPENING", "read"]


def read(lines: Iterable[Line]) -> list[Draft]:
    return with_figures([draft for table in split(lines) for draft in drafts_of(table)])
