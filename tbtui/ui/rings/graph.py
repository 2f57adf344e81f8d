"""The CPU-timed aggregate over time, as an area of braille dots."""

import numpy as np

from tbtui.record.totals import Floats
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.pane import RunPane
from tbtui.ui.state.frame import figure
from tbtui.units import format_clock

_AXIS_WIDTH = 8
_LEAST_LIVE_SECONDS = 10
_HEADROOM = 1.15
# The bits of a cell's left and right column, filled from the bottom with none to four dots.
_LEFT_DOTS = np.array([0x00, 0x40, 0x44, 0x46, 0x47])
_RIGHT_DOTS = np.array([0x00, 0x80, 0xA0, 0xB0, 0xB8])


def resample(times: Floats, values: Floats, start: float, stop: float, count: int) -> Floats:
    """For each of `count` slices of time the lowest value, so that no dip is lost; NaN past the last tick."""
    edges = np.linspace(start, stop, count, endpoint=False)
    covering = np.searchsorted(times, edges, side="left")
    inside = covering < len(times)
    columns = np.full(count, np.nan)
    columns[inside] = np.minimum.reduceat(values, covering[inside])
    return columns


class AggregateGraph(RunPane):
    def draw(self, canvas: Canvas) -> None:
        run = self.frame.run
        canvas.border()
        after_title = canvas.put(2, 0, (" Aggregate ", palette.STRONG), ("CPU timed, GB/s ", palette.DIM))
        rows, cells = canvas.height - 2, canvas.width - _AXIS_WIDTH - 2
        curve = run.aggregate_timeline()
        if not (known := ~np.isnan(curve.mean)).any() or rows < 1 or cells < 1:
            return
        times, values, start = curve.times[known], curve.mean[known], run.began
        stop = max(times[-1], start + self.frame.moving * _LEAST_LIVE_SECONDS)
        top = values.max() * _HEADROOM or 1.0
        dots = np.nan_to_num(np.ceil(resample(times, values, start, stop, 2 * cells) / top * 4 * rows)).astype(int)
        for row in range(rows):
            level = np.clip(dots - 4 * row, 0, 4)
            codes = _LEFT_DOTS[level[0::2]] + _RIGHT_DOTS[level[1::2]]
            line = "".join(chr(0x2800 + code) if code else " " for code in codes.tolist())
            canvas.put(_AXIS_WIDTH, rows - row, (line, palette.GRAPH_SHADES[row * len(palette.GRAPH_SHADES) // rows]))

        canvas.put_right(_AXIS_WIDTH - 1, 1, (figure(top), palette.DIM))
        canvas.put_right(_AXIS_WIDTH - 1, rows, ("0", palette.DIM))
        canvas.put(_AXIS_WIDTH - 1, rows + 1, (f" {format_clock(start)} ", palette.DIM))
        canvas.put_right(canvas.width - 2, rows + 1, (f" {format_clock(stop)} ", palette.DIM))
        if canvas.width - after_title > 18:
            latest = (f"{figure(values[-1])} ", palette.GOOD)
            canvas.put_right(canvas.width - 2, 0, (" latest ", palette.DIM), latest)
