"""How the panels of rings share the screen."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tbtui.record.links import RingLinks
from tbtui.record.run import Run
from tbtui.ui.drawing.canvas import host_label
from tbtui.ui.rings.layout import NodeShape, Point, RingLayout
from tbtui.ui.rings.panel import SIDE_CELLS

# For a title, and for one with the minimum, average and maximum.
_LEAST_PANEL_WIDTHS = (24, 36)

_layout = lru_cache(maxsize=32)(RingLayout)


class Grid(NamedTuple):
    """Panels of one size, in rows."""

    rings: list[RingLinks]
    shape: NodeShape
    columns: int
    panel_width: int
    panel_height: int
    height: int

    def panels(self, top: int) -> Iterator[tuple[RingLinks, RingLayout, Point]]:
        for number, ring in enumerate(self.rings):
            row, column = divmod(number, self.columns)
            layout = _layout(len(ring.members), self.shape, self.panel_width - 2 * SIDE_CELLS)
            yield ring, layout, (column * self.panel_width, row * self.panel_height - top)


def arrange(run: Run, width: int, height: int, only: int | None = None) -> Grid:
    """The roomiest shape in which every ring, or the `only` one, fits `height`, or else the tightest."""
    name_width = max(map(len, run.devices), default=0)
    host_width = max(len(host_label(rank.host)) for rank in run.header.ranks)
    nic = run.index.has_nic
    shapes = [
        NodeShape(True, max(name_width + 2, host_width) + 2, nic),
        NodeShape(True, name_width + 4, nic),
        NodeShape(False, name_width + 2, nic),
        NodeShape(False, name_width, nic),
    ]
    rings = run.index.rings if only is None else run.index.rings[only : only + 1]
    # No shape could fit so many, and laying them out takes a while.
    if sum(len(ring.members) for ring in rings) * name_width > width * max(height, 1) * 4:
        shapes = shapes[-1:]
    grids = [_grid(rings, shape, width) for shape in shapes]
    return next((grid for grid in grids if grid.height <= height), min(grids, key=lambda grid: grid.height))


def _grid(rings: list[RingLinks], shape: NodeShape, width: int) -> Grid:
    sizes = {len(ring.members) for ring in rings} or {1}
    least = max(max(map(shape.least_width, sizes)) + 2 * SIDE_CELLS, _LEAST_PANEL_WIDTHS[max(sizes) > 1])
    rows = max(-(-len(rings) // max(width // least, 1)), 1)
    columns = max(-(-len(rings) // rows), 1)
    panel_width = width // columns
    panel_height = max(_layout(size, shape, panel_width - 2 * SIDE_CELLS).height for size in sizes) + 2
    return Grid(rings, shape, columns, panel_width, panel_height, rows * panel_height)
