"""The links that History shows while none is chosen: those of the suspects, or else the slowest."""

import numpy as np

from tbtui.record.links import Slots
from tbtui.record.totals import Floats
from tbtui.ui.history.over_sweep import family
from tbtui.ui.state.frame import Frame
from tbtui.ui.state.selection import of_suspect

_MOST = 4
# Another link takes the place of one that is shown only if it is slower by such a share.
_CLEARLY = 0.03


class WorstLinks:
    def __init__(self) -> None:
        self.links: list[int] = []
        self.title = ""
        self._chosen_for: object = None

    def follow(self, frame: Frame, among: Slots, over: str | None) -> None:
        """In a sweep, `over` some facet, each link stands for its whole line."""
        among, ranks = among[frame.catalogue.has_flows[among]], _ranks(frame)
        suspects = [one.name for one in frame.suspects if one.slots][:_MOST]
        groups = [group for name in suspects if len(group := among[of_suspect(frame, name)[among]])]
        links: list[int] = []
        taken = np.zeros(len(ranks), dtype=bool)
        for group in ((groups or [among]) * _MOST)[:_MOST]:
            if len(left := group[~taken[group]]):
                links.append(int(left[np.argmin(ranks[left])]))
                taken[family(frame.catalogue, links[-1], over) if over else links[-1]] = True
        chosen_for = suspects, over, len(links), len(ranks), hash(among.tobytes())
        if chosen_for != self._chosen_for or (np.sort(ranks[self.links]) > np.sort(ranks[links]) + _CLEARLY).any():
            self.links, self._chosen_for = links, chosen_for
        self.title = "links of suspects" if groups else "all links" if taken[among].all() else "the slowest links"


def _ranks(frame: Frame) -> Floats:
    """By link, the lower the worse: failed, then by the average against its peers or the best, then unmeasured."""
    ranks = []
    for side in (frame.direct, frame.nic):
        with np.errstate(divide="ignore", invalid="ignore"):
            speed, usual = (np.where(side.is_latency, 1 / values, values) for values in (side.avg, side.usual))
            share = speed / np.where(np.isnan(usual), np.fmax.reduce(speed, initial=0), usual)
        ranks.append(np.where(side.failed & ~side.no_path, -1, share))
    found: Floats = np.nan_to_num(np.fmin(*ranks), nan=1e9)
    return found
