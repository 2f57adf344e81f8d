"""The heat map's scale. The worse a link, the hotter: on either scale, and for latency too."""

import math
from typing import NamedTuple

import numpy as np

from tbtui.record.totals import Floats

# Cividis, which is ordered by lightness and reads the same to the colour-blind. Its darkest end is left to the page.
COLOURS = (
    *("#123570", "#28406e", "#3d4a6c", "#4c556d", "#5a606e", "#686a71", "#757574", "#838077"),
    *("#918c77", "#a09875", "#afa470", "#bfb06a", "#cfbd61", "#dfca56", "#efd947", "#fee838"),
)
HOTTEST = len(COLOURS) - 1

# Shares of the peers' speed, and their levels. Noise stays under level 0, and a tenth too little already shows.
_SHARES, _LEVELS = (0.0, 0.4, 0.8, 0.93, 2.0), (22, HOTTEST, 8, 0, -66)
_ROUND_TOPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


class Scale(NamedTuple):
    # The end of a scale of GB/s or µs. None for one of shares.
    top: float | None = None
    is_latency: bool = False

    @classmethod
    def up_to(cls, most: float, is_latency: bool) -> "Scale":
        """It ends on a round number, so that noise does not move it."""
        power = 10.0 ** math.floor(math.log10(most)) if most > 0 else 1.0
        return cls(next((step for step in _ROUND_TOPS if step * power >= most), 10) * power, is_latency)

    def heat(self, values: Floats, shares: Floats) -> Floats:
        """Levels, neither rounded nor cut to the scale's ends."""
        if self.top is None:
            return np.interp(shares, _SHARES, _LEVELS)
        return HOTTEST * (values / self.top if self.is_latency else 1 - values / self.top)

    @property
    def ends(self) -> tuple[str, str]:
        """What the coolest and the hottest level stand for."""
        if self.top is None:
            return f"≥{_SHARES[3]:.0%}", f"≤{_SHARES[1]:.0%} of peers"
        return ("0", f"{self.top:g} µs") if self.is_latency else (f"{self.top:g}", "0 GB/s")
