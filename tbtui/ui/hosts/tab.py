"""The Hosts tab: each host's devices and NICs, and how they are doing."""

from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate, islice
from typing import ClassVar

from textual.binding import Binding, BindingType

from tbtui.record.events import Header
from tbtui.report import verdict_words
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, shorten
from tbtui.ui.drawing.pane import ScrollingPane, SelectingPane
from tbtui.ui.hosts.gauges import Gauges
from tbtui.ui.hosts.lines import Blame, HostLines
from tbtui.ui.hosts.passing import passing_hosts
from tbtui.ui.state.frame import Frame
from tbtui.units import format_clock, plural
from tbtui.verdict.findings import Verdict


class Hosts:
    """Where each host's lines start. A new reading remakes only the hosts whose troubles it may change."""

    def __init__(self, header: Header, width: int) -> None:
        self.header, self.width = header, width
        self.blocks: list[HostLines] = []
        self.starts = [0]
        # The numbers of those that pass the filter. The others take no lines.
        self.shown: list[int] = []
        self._gauges = Gauges(header)
        self._numbers: dict[str | None, int] = {}
        self._of_host: dict[str, list[int]] = defaultdict(list)
        for number, rank in enumerate(header.ranks):
            self._numbers |= dict.fromkeys((*(d.name for d in rank.devices), *(n.name for n in rank.nics)), number)
            self._of_host[rank.host].append(number)
        self._verdict: Verdict | None = None
        self._blame: dict[int, Blame] = {}

    def follow(self, frame: Frame, wanted: set[str] | None) -> None:
        changed, before = self._gauges.follow(frame.run), self._blame
        if frame.verdict is not self._verdict:
            self._verdict, self._blame = frame.verdict, self._place_suspects(frame)
        if changed is None or not self.blocks:
            self.blocks = list(map(self._block, range(len(self.header.ranks))))
        else:
            blamed = {number for number in (*before, *self._blame) if before.get(number) != self._blame.get(number)}
            for number in blamed | {self._numbers[name] for name in changed if name in self._numbers}:
                self.blocks[number] = self._block(number)
        self.shown = [n for n, rank in enumerate(self.header.ranks) if wanted is None or rank.host in wanted]
        heights = [0] * len(self.blocks)
        for number in self.shown:
            heights[number] = len(self.blocks[number].lines)
        self.starts = [0, *accumulate(heights)]

    def host_at(self, line: int) -> int:
        return min(bisect_right(self.starts, line), len(self.blocks)) - 1

    def _block(self, number: int) -> HostLines:
        return HostLines(self.header.ranks[number], self._gauges, self.width, self._blame.get(number, {}))

    def _place_suspects(self, frame: Frame) -> dict[int, Blame]:
        """A rail or a switch is no part of a host."""
        placed: dict[int, Blame] = {}
        for suspect in frame.suspects:
            if suspect.kind not in ("rail", "switch", "run"):
                numbers = {number for host in suspect.hosts for number in self._of_host[host]}
                for number in numbers & set(map(self._numbers.get, suspect.name.split(">"))) or numbers:
                    placed.setdefault(number, {}).setdefault(suspect.name, verdict_words.claim(frame.run, suspect))
        return placed


class HostsTab(SelectingPane, ScrollingPane, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "next_troubled", "next ▲", tooltip="go to the next host that needs a look"),
    ]

    _hosts: Hosts | None = None
    _visited = -1

    def move(self, lines: int) -> None:
        super().move(lines)
        self._visited = -1

    def action_next_troubled(self) -> None:
        if not (hosts := self._hosts):
            return
        if troubled := [number for number in hosts.shown if hosts.blocks[number].troubled]:
            # The last hosts cannot be scrolled to the top, so the top does not tell which was visited.
            after = self._visited if self._visited >= 0 else hosts.host_at(self.top)
            self._visited = next((number for number in troubled if number > after), troubled[0])
            self.top = hosts.starts[self._visited]
            self.redraw()

    def draw(self, canvas: Canvas) -> None:
        hosts, rows = self._follow(canvas.width - 4), max(canvas.height - 2, 0)
        # The last line is the gap to a next host.
        total = max(hosts.starts[-1] - 1, 0)
        self.keep_in_range(total, rows)
        first = hosts.host_at(self.top)
        lines = (line for number in hosts.shown if number >= first for line in hosts.blocks[number].lines)
        skipped = self.top - hosts.starts[first]
        for y, line in enumerate(islice(lines, skipped, skipped + rows), 1):
            canvas.put(2, y, *line())
        canvas.border()
        # The host whose own title has scrolled away.
        rank = hosts.header.ranks[first]
        canvas.put(2, 0, (" Hosts ", palette.STRONG), (f"R{rank.rank} {rank.host} " * (skipped > 0), palette.DIM))
        self._draw_status(canvas, hosts)
        canvas.scrollbar(1, rows, self.top, total)

    def _follow(self, width: int) -> Hosts:
        header, hosts = self.frame.run.header, self._hosts
        if not (hosts and hosts.header is header and hosts.width == width):
            hosts = self._hosts = Hosts(header, width)
        # Lines that come and go above the screen must not move what is on it.
        anchor = hosts.host_at(self.top) if hosts.blocks and self.top > 0 else 0
        offset = self.top - hosts.starts[anchor]
        hosts.follow(self.frame, passing_hosts(self.frame, self.selection))
        self.top = hosts.starts[anchor] + offset
        return hosts

    def _draw_status(self, canvas: Canvas, hosts: Hosts) -> None:
        readings, count = self.frame.run.readings, plural(len({rank.host for rank in hosts.header.ranks}), "host")
        troubled = {rank.host for rank, block in zip(hosts.header.ranks, hosts.blocks, strict=True) if block.troubled}
        status = (f" ▲ {len(troubled):,} of {count} ", palette.WARNING) if troubled else (f" {count} ", palette.DIM)
        canvas.put_right(canvas.width - 2, 0, status)
        if query := self.selection.query.strip():
            passing = len({hosts.header.ranks[number].host for number in hosts.shown})
            note = f" /{shorten(query, canvas.width // 3)}: {passing:,} of {count} "
            canvas.put(2, canvas.height - 1, (note, palette.ACCENT))
            canvas.put(2, 1, ("No host matches. Esc clears the filter." * (not passing), palette.DIM))
        read = f" read at {format_clock(readings[-1].t)} " if readings else " no telemetry "
        canvas.put_right(canvas.width - 2, canvas.height - 1, (read, palette.DIM))
