"""How far each of some rates lies below its peers' or its baseline, and whether that is chance. All are logarithms."""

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
# How far a sound figure moves from run to run: what is assumed, for how many figures that counts, and its limits.
_RUN_NOISE, _RUN_WEIGHT, _RUN_NOISES = 0.04, 8, (0.015, 0.05)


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
    return _judged(loss, np.fmax(noise, doubt), freedom)


def falls(gains: Floats, doubt: Floats, kinds: Ints) -> Shortfalls:
    """The same against a baseline, from what each has gained since then."""
    noise, freedom = noise_between_runs(-gains, kinds)
    return _judged(-gains, np.fmax(noise, doubt), freedom)


def noise_between_runs(loss: Floats, kinds: Ints) -> tuple[Floats, Floats]:
    """Of each loss, from those of its kind, and from how many that is known."""
    noise, freedom = np.full((2, len(loss)), np.nan)
    for alike in split(kinds, np.flatnonzero(~np.isnan(loss))):
        # From the half that fell least, since faults are among the others.
        half = np.sort(loss[alike])[: (len(alike) + 1) // 2]
        spread = min(float(np.sqrt(np.mean((half - half[-1]) ** 2))), _RUN_NOISES[1])
        freedom[alike] = len(half) + _RUN_WEIGHT
        pooled = np.sqrt((len(half) * spread**2 + _RUN_WEIGHT * _RUN_NOISE**2) / freedom[alike])
        noise[alike] = np.maximum(pooled, _RUN_NOISES[0])
    return noise, freedom


def _judged(loss: Floats, noise: Floats, freedom: Floats) -> Shortfalls:
    return Shortfalls(loss, (loss >= LEAST_LOSS) & (loss > sureness(loss, freedom) * noise))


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
