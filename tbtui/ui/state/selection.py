"""What the user has in hand on every tab: a link, the marked links, and the filter. Links are numbers in the index."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tbtui.record.links import Slots
from tbtui.ui.drawing.filtering import matcher
from tbtui.ui.state.catalogue import Catalogue
from tbtui.ui.state.frame import Frame

MARK = "◆"
# As many as History can tell apart, beside the selected one.
MOST_MARKED = 5
# A filter that the verdict answers: the links of every suspect, or of one.
_SUSPECT = re.compile(r"\s*(!?)\s*suspects?(?:=(.+?))?\s*", re.IGNORECASE)


class Selection:
    def __init__(self, on_change: Callable[[], None] = lambda: None) -> None:
        """`on_change` follows `mark` and `set_query`. Whoever sets `link` redraws what shows it."""
        self.link: int | None = None
        self.marked: list[int] = []
        # A sheet, and a group and a point of it once they are chosen.
        self.operation: tuple[int, int | None, int | None] = (0, None, None)
        self.query = ""
        self._on_change = on_change
        self._matches: Slots = np.arange(0)
        # The query and the catalogue that the matches are for, and how many links they cover.
        self._matched: tuple[str, Catalogue | None, int] = ("", None, 0)

    @property
    def words(self) -> str:
        """The filter, but for what it says of suspects."""
        return "&".join(part for part in self.query.split("&") if not _SUSPECT.fullmatch(part))

    @property
    def suspects(self) -> list[tuple[bool, str | None]]:
        """That it names, each with whether it negates. None stands for any."""
        return [(bool(found[1]), found[2]) for found in map(_SUSPECT.fullmatch, self.query.split("&")) if found]

    def selected(self, frame: Frame) -> int | None:
        """None, too, while a replay is at a time before that link's round."""
        return self.link if self.link is not None and self.link < len(frame.run.index.links) else None

    def mark(self, link: int) -> None:
        """Or takes its mark away. The oldest mark makes room."""
        others = [other for other in self.marked if other != link]
        self.marked = others if link in self.marked else [*others, link][-MOST_MARKED:]
        self._on_change()

    def set_query(self, query: str) -> None:
        self.query = query
        self._on_change()

    def passing(self, frame: Frame) -> Slots:
        """The links that the filter lets through, in order."""
        catalogue, total = frame.catalogue, len(frame.run.index.links)
        links = np.arange(total)
        if query := self.words:
            start = self._matched[2] if self._matched[:2] == (query, catalogue) else 0
            added = start + matching(catalogue.search_texts(frame.run)[start:], query)
            links = self._matches = np.append(self._matches, added) if start else added
            self._matched = query, catalogue, total
        for negates, name in self.suspects:
            links = links[of_suspect(frame, name)[links] != negates]
        return links

    def passes(self, frame: Frame) -> NDArray[np.bool_]:
        """The same, by link."""
        passes = np.zeros(len(frame.run.index.links), dtype=bool)
        passes[self.passing(frame)] = True
        return passes


def of_suspect(frame: Frame, name: str | None = None) -> NDArray[np.bool_]:
    """By link."""
    slots = slots_of_suspect(frame, name)
    return frame.direct.is_among(slots) | frame.nic.is_among(slots)


def slots_of_suspect(frame: Frame, name: str | None) -> list[int]:
    """Without a name, of any suspect."""
    return [slot for one in frame.suspects if (name or one.name).lower() == one.name.lower() for slot in one.slots]


def matching(texts: list[str], query: str) -> Slots:
    """The texts in which each part of the query is found. A & parts them."""
    found = list(range(len(texts)))
    for part in re.sub(r"\s*>\s*", ">", query).split("&"):
        keep = matcher(part.strip())
        found = [number for number in found if keep(texts[number])]
    return np.array(found, dtype=np.intp)
