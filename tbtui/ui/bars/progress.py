"""How far the run has come, in words and as a bar."""

from tbtui.record.run import Run
from tbtui.report import words
from tbtui.report.outlook import outlook
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.pane import RunPane

# So that the bar keeps its place as the words change.
_WORDS_WIDTH = 40


def draw_progress(canvas: Canvas, y: int, margin: int, run: Run) -> None:
    ahead = outlook(run)
    text = words.progress(run) or ("Running" if ahead else "Starting")
    x = max(canvas.put(margin, y, (f" {text} ", palette.TEXT)), _WORDS_WIDTH)
    cells = canvas.width - margin - x - 7
    if ahead and ahead.share is not None and cells > 0:
        done, percent = int(cells * ahead.share), f" {int(100 * ahead.share):3}% "
        bar = (" " + "━" * done, palette.ACCENT), ("━" * (cells - done), palette.FAINT)
        canvas.put(x, y, *bar, (percent, palette.DIM))


class ProgressBar(RunPane):
    def draw(self, canvas: Canvas) -> None:
        draw_progress(canvas, 0, 0, self.frame.run)
