"""The lines of problems and cautions under every tab."""

import textwrap

from tbtui.report import verdict_words, words
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span
from tbtui.ui.drawing.pane import ROOMY_LINES, RunPane


class MessageBar(RunPane):
    """What went wrong, even before a replay gets there, or else why the figures need care."""

    def draw(self, canvas: Canvas) -> None:
        lines = self._lines(canvas.width)
        self.styles.height = max(len(lines), 1)
        for y, span in enumerate(lines):
            canvas.put(1, y, span)

    @property
    def cautions(self) -> list[str]:
        run = self.frame.run
        notices = [notice.text for notice in run.notices if notice.level == "warning" and not run.header.imported]
        notices += verdict_words.ring_misfit(self.frame.verdict)
        resumes = run.paused and self.frame.state == "LIVE"
        return ["The load is paused. P resumes it."] * resumes + list(dict.fromkeys(notices + self.frame.cautions))

    def _lines(self, width: int) -> list[Span]:
        if messages := words.all_problems(self.frame.recorded):
            style, most = palette.BAD, 3
        else:
            messages = self.cautions
            style, most = palette.DIM, 1 if self.screen.size.height < ROOMY_LINES else 2
        lines = textwrap.wrap(" ".join(messages[:8]), max(width - 2, 20), max_lines=most, placeholder=" … (see Log)")
        return [(line, style) for line in lines]
