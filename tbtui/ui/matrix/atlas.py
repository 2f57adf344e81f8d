"""The layers of the run on the screen."""

import numpy as np

from tbtui.report.heat.heat_layers import Layer, Layers
from tbtui.ui.state.catalogue import Catalogue
from tbtui.ui.state.frame import Frame, Side


class Atlas:
    def __init__(self) -> None:
        self.layers: list[Layer] = []
        self._source: tuple[Catalogue, Layers] | None = None
        self._links = 0

    def follow(self, frame: Frame) -> None:
        catalogue = frame.catalogue
        if not self._source or self._source[0] is not catalogue:
            self._source, self._links = (catalogue, Layers(frame.run)), -1
        if self._links != len(frame.run.index.links):
            self._links = len(frame.run.index.links)
            self.layers = self._source[1].follow(frame.run)

    def like(self, layer: Layer) -> Layer | None:
        """A layer is replaced as it grows."""
        return next((other for other in self.layers if other.kind == layer.kind), None)

    def first(self, frame: Frame) -> Layer:
        """The one with the most trouble, or else the largest."""

        def weight(layer: Layer) -> tuple[int, int]:
            side, links = side_of(frame, layer), layer.links
            return int((side.blamed[links] | side.failed[links] & ~side.no_path[links]).sum()), len(links)

        return max(self.layers, key=weight)

    def find(self, link: int, rather: Layer) -> tuple[Layer, int] | None:
        """A layer that has the link, and its position there."""
        for layer in (rather, *self.layers):
            if len(found := np.flatnonzero(layer.links == link)):
                return layer, int(found[0])
        return None


def side_of(frame: Frame, layer: Layer) -> Side:
    return frame.nic if layer.kind.beside else frame.direct
