"""What a run has measured, by link."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tbtui.record.course import LEARNING_TICKS
from tbtui.record.run import Run
from tbtui.record.totals import Floats, Rates
from tbtui.verdict.fabric import Fabric, Ints, Mask

# Of a false finding in a sound run, if its noise is normal.
_CHANCE = 0.0003
# A shorter transfer shows the cost of starting it, not the link.
BRIEFEST_NS = 20_000
_FEWEST_TO_TRIM = 5
# A log may round the rate of a smaller transfer to 0.
_LEAST_BYTES_TO_SHOW = 2**16


class Figures(NamedTuple):
    gbps: Floats
    # It has a rate and no fault.
    measured: Mask
    brief: Mask
    # A log gives its rate as 0.
    dead: Mask
    # The logarithm of its GB/s without its slowest iteration. NaN if that says nothing of a link.
    logs: Floats
    # How unsure its own scatter makes that.
    doubt: Floats


def figures_of(run: Run, fabric: Fabric, has_size: Mask) -> Figures:
    rates = run.totals.rates()
    gbps = rates.avg[fabric.slots]
    measured = ~np.isnan(gbps)
    if run.mismatches or run.links_down:
        measured &= np.array([run.fault(flow) is None for flow in fabric.flows], dtype=bool)
    # A log need not state the size, and then its durations mean nothing.
    brief = (rates.mean_ns[fabric.slots] < BRIEFEST_NS) & has_size
    dead = gbps == 0
    for link in np.flatnonzero(dead).tolist():
        brief[link] = 0 < fabric.flows[link].transfer.bytes < _LEAST_BYTES_TO_SHOW
    dead &= measured & ~brief
    measured &= ~dead
    rated = np.where(gbps > 0, gbps, np.nan)
    logs, doubt = steady(rates, fabric.slots)
    # A mean that lies below the usual tick may be so by a few more iterations like the slowest.
    tracks = run.course.tracks
    below = np.where(tracks.ticks[fabric.slots] > LEARNING_TICKS, tracks.level[fabric.slots] - logs, 0)
    doubt = np.fmax(doubt, np.minimum(below, logs - np.log(rated)))
    logs[~measured | brief | (fabric.excuse > 0)] = np.nan
    return Figures(gbps, measured, brief, dead, logs, doubt)


def sized(fabric: Fabric) -> Mask:
    return np.array([flow.transfer.bytes > 0 for flow in fabric.flows], dtype=bool)


def sureness(values: Floats, freedom: Floats) -> Floats:
    """How many times its noise a loss must be, so that chance is ruled out over all values that are not NaN."""
    normal = -NormalDist().inv_cdf(_CHANCE / max(int((~np.isnan(values)).sum()), 1))
    # Student's t, since the noise is itself an estimate.
    return normal * (1 + (normal**2 + 1) / (4 * freedom))


def steady(rates: Rates, slots: Ints) -> tuple[Floats, Floats]:
    """Of each: the logarithm of its GB/s without its slowest iteration, and how unsure its own scatter makes that."""
    count, mean, shortest, longest, gbps = (
        figures[slots] for figures in (rates.samples, rates.mean_ns, rates.min_ns, rates.max_ns, rates.avg)
    )
    mean = np.where(gbps > 0, mean, np.nan)
    trimmed = np.where(count >= _FEWEST_TO_TRIM, (mean * count - longest) / np.maximum(count - 1, 1), mean)
    # A log has no extremes.
    trimmed = np.where(trimmed > 0, trimmed, mean)
    # The fastest of a few iterations lies about one and a half deviations from their mean.
    doubt = np.nan_to_num(np.log(trimmed / shortest) / (1.5 * np.sqrt(np.maximum(count, 1))))
    return np.log(gbps * mean / trimmed), doubt
