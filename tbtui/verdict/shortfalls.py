"""How far each of some rates lies below its peers', and whether chance could do that. All are logarithms."""

from typing import NamedTuple

import numpy as np

from tbtui.record.totals import Floats
from tbtui.verdict.fabric import Ints, Mask
from tbtui.verdict.figures import sureness
from tbtui.verdict.levels import LEAST_LOSS, SOUND_SPREAD, TOP, USUAL_NOISE, USUAL_WEIGHT, split

# Of two devices that do the same work the faster is no fault, so two are enough.
_FEWEST_PEERS = 2
# The median distance from the middle, in deviations of normal noise.
_MEDIAN_DISTANCE = 0.6745


class Shortfalls(NamedTuple):
    # NaN for one that has no peer.
    loss: Floats
    is_slow: Mask


def shortfalls(logs: Floats, doubt: Floats, peers: Ints) -> Shortfalls:
    """`logs` is NaN for one that takes no part. `doubt` is the noise of its own samples."""
    loss, noise, freedom = np.full((3, len(logs)), np.nan)
    for alike in split(peers, np.flatnonzero(~np.isnan(logs))):
        if len(alike) >= _FEWEST_PEERS:
            level, noise[alike], freedom[alike] = _level(logs[alike])
            loss[alike] = level - logs[alike]
    return Shortfalls(loss, (loss >= LEAST_LOSS) & (loss > sureness(loss, freedom) * np.fmax(noise, doubt)))


def _level(values: Floats) -> tuple[float, float, int]:
    """That of the sound ones, their noise, and from how many that is known. They are those near the fastest fifth."""
    level, noise, sound = float(np.quantile(values, TOP, method="nearest")), USUAL_NOISE, values[:0]
    # The window widens for as long as it takes in more, and so stops at a gap.
    while len(near := values[values >= level - max(SOUND_SPREAD, 3 * noise)]) > len(sound):
        sound, level = near, float(np.median(near))
        own = np.median(np.abs(sound - level)) / _MEDIAN_DISTANCE
        freedom = len(sound) - 1 + USUAL_WEIGHT
        noise = float(np.sqrt(((len(sound) - 1) * own**2 + USUAL_WEIGHT * USUAL_NOISE**2) / freedom))
    # The level is uncertain too.
    return level, noise * (1 + 1 / len(sound)) ** 0.5, freedom
