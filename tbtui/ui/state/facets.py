"""The things in which links may differ, such as their size, and which of them tell links apart."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from tbtui.record.links import Slots
from tbtui.units import exact_size

Value = int | str


class Facet:
    """A code for each link, and a value and a text for each code. Code 0 is for a link that lacks it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.values: list[Value] = [""]
        self.texts = [""]
        self.width = 0
        self.codes: Slots = np.arange(0)
        self.varies = False
        self._known: dict[Value, int] = {"": 0}
        self._ranks: Slots | None = None

    def extend(self, start: int, values: list[Value], picks: Slots, among: NDArray[np.bool_]) -> None:
        """Each new link has the value at its place in `picks`. `among` are the links whose differences count."""
        show: Callable[..., str] = exact_size if self.name == "size" else str
        for value in dict.fromkeys(values):
            if value not in self._known:
                self._known[value] = len(self.values)
                self.values.append(value)
                self.texts.append(show(value))
                self.width = max(self.width, len(self.texts[-1]))
        lacking = np.zeros(start - len(self.codes), dtype=np.intp)
        self.codes = np.concatenate([self.codes, lacking, np.array([self._known[value] for value in values])[picks]])
        self.varies = self.varies or bool((self.codes[among] != self.codes[among][:1]).any())
        self._ranks = None

    def text(self, link: int) -> str:
        return self.texts[int(self.codes[link])]

    def ranks(self) -> Slots:
        """By link: numbers in order, then texts."""
        if self._ranks is None:
            order = sorted(range(len(self.values)), key=lambda c: (isinstance(self.values[c], str), self.values[c]))
            self._ranks = np.argsort(order)[self.codes]
        return self._ranks


def telling(names: Facet, facets: Iterable[Facet]) -> set[str]:
    """Those facets that part some links which their names and the facets before leave alike."""
    found, groups, count = set(), names.codes, len(np.unique(names.codes))
    for facet in facets:
        distinct, finer = np.unique(groups * len(facet.values) + facet.codes, return_inverse=True)
        if len(distinct) > count:
            found.add(facet.name)
            groups, count = finer, len(distinct)
    return found
