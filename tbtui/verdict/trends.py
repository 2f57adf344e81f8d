"""Links against their own past: those that have slowed, and those that have dipped."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from tbtui.record.course import LEARNING_TICKS, Tracks
from tbtui.record.run import Run
from tbtui.record.totals import Floats
from tbtui.units import format_clock, plural
from tbtui.verdict.causes import Evidence, Explainer
from tbtui.verdict.fabric import Fabric
from tbtui.verdict.figures import Figures, sureness
from tbtui.verdict.findings import Suspect
from tbtui.verdict.levels import LEAST_LOSS
from tbtui.verdict.suspects import slow_suspect
from tbtui.verdict.widespread import explain_all

# A small loss, or one that all links share, must have lasted so long.
_LASTING_SECONDS = 30
_LEAST_NOISE = 0.01
_NOTED_LULL_SECONDS, _DOUBTFUL_LULL_SECONDS = 2, 60


def tracks_of(run: Run, fabric: Fabric) -> Tracks:
    """By link."""
    return Tracks(*(row[fabric.slots] for row in run.course.tracks))


def slowed(run: Run, fabric: Fabric, explainer: Explainer, figures: Figures, tracks: Tracks) -> Iterator[Suspect]:
    """What is slower now than it was early in the run, whether it fell at once or slowly."""
    in_dip, early = tracks.in_dip, tracks.early.astype(np.float64)
    lasts = tracks.is_behind & (run.seconds_under_load(tracks.debt_since) >= _LASTING_SECONDS)
    loss = np.where(in_dip, np.maximum(early - tracks.level, 0) + tracks.spell_loss, 0)
    loss = np.where(lasts & ~in_dip, early - _present_level(tracks), loss)
    loss[np.isnan(figures.logs) | (tracks.ticks <= LEARNING_TICKS)] = np.nan
    # The early level is the mean of a few ticks, and the present one of many more.
    noise = np.maximum(1.5 * tracks.scatter / np.sqrt(LEARNING_TICKS), _LEAST_NOISE)
    evidence = Evidence(loss, noise, sureness(loss, np.full(len(loss), LEARNING_TICKS)))
    for cause in explain_all(fabric, explainer, evidence):
        suspect = slow_suspect(fabric, cause, np.exp(early - loss), np.exp(early), "slowed", "its first ticks")
        since = round(float(np.median(_onsets(tracks)[cause.links])), 1)
        words = f"It has been slower since {format_clock(since)}."
        yield replace(suspect, since=since, evidence=(*suspect.evidence, words))


def dated(
    by_mean: list[Suspect], over_time: list[Suspect], run: Run, fabric: Fabric, figures: Figures, tracks: Tracks
) -> Iterator[Suspect]:
    """Suspects whose mean is low, with the time at which they fell, or else were first measured.

    A part's dip may lower the means of only some of its links enough. Those are no suspects beside it.
    """
    dips, larger = run.course.dips, [set(suspect.slots) for suspect in over_time if len(suspect.slots) > 1]
    changed = {slot for suspect in over_time for slot in suspect.slots}
    for suspect in by_mean:
        if run.header.imported or not suspect.slots:
            yield suspect
            continue
        links = np.searchsorted(fabric.slots, suspect.slots)
        own = Tracks(*(row[links] for row in tracks))
        half = max(LEAST_LOSS, -np.log1p(-min(suspect.loss or 0, 0.99))) / 2
        was_sound = (own.ticks > LEARNING_TICKS) & (own.early - figures.logs[links] > half)
        if was_sound.mean() <= 0.5:
            yield replace(suspect, since=round(float(own.began.min()), 1))
        elif not any(slots > set(suspect.slots) for slots in larger):
            starts = dips.start[np.isin(dips.slot, suspect.slots)]
            suspect = replace(suspect, since=round(float(starts.min(initial=np.median(_onsets(own)[was_sound]))), 1))
            if suspect.loss and changed.issuperset(np.array(suspect.slots)[was_sound].tolist()):
                yield from _as_it_is_now(suspect, own, figures.gbps[links])
            else:
                yield suspect


def _as_it_is_now(suspect: Suspect, own: Tracks, means: Floats) -> Iterator[Suspect]:
    """Its mean is a blend of before and after. If it has recovered, its dips are the finding."""
    now = np.exp(_present_level(own))
    share = (1 - (suspect.loss or 0)) * float(np.median(now / means))
    if share <= np.exp(-LEAST_LOSS):
        evidence = tuple(text.replace(" reads ", " has averaged ") for text in suspect.evidence)
        yield replace(suspect, loss=round(1 - share, 4), evidence=evidence)


def describe(run: Run, figures: Figures, tracks: Tracks) -> tuple[list[str], list[str]]:
    """Doubts and coverage."""
    if not (watched := int(((tracks.ticks > LEARNING_TICKS) & ~np.isnan(figures.logs)).sum())):
        return [], []
    lasted = format_clock(float(run.seconds_under_load()))
    coverage = [f"Watched {plural(watched, 'transfer')} for dips and decline over {lasted}."]
    seconds, since = run.course.lull
    lull = f"All links of a round were slow together for {seconds:,.0f} s in all, first at {format_clock(since)}."
    if seconds >= _DOUBTFUL_LULL_SECONDS:
        return [lull], coverage
    return [], coverage + [f"{lull} That is held against no part."] * (seconds >= _NOTED_LULL_SECONDS)


def _present_level(tracks: Tracks) -> Floats:
    """The tracked level stands still in a spell, also in one that is too shallow for a dip."""
    is_low = tracks.in_dip | tracks.has_been_low(_LASTING_SECONDS)
    return tracks.level.astype(np.float64) - tracks.spell_loss * is_low


def _onsets(tracks: Tracks) -> Floats:
    """A slow decline begins where the debt does."""
    sudden = tracks.in_dip & (tracks.early - tracks.level < LEAST_LOSS)
    return np.where(sudden, tracks.spell_since, tracks.debt_since).astype(np.float64)
