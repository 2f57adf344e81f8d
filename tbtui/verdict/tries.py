"""In a run that gives second tries, a suspect stands only if one of them confirms it."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tbtui.record import steps
from tbtui.record.parts import is_gpu
from tbtui.record.run import Run
from tbtui.record.totals import Floats
from tbtui.verdict.fabric import Fabric, Ints, Mask, Numbering
from tbtui.verdict.figures import Figures
from tbtui.verdict.findings import Leads, Suspect
from tbtui.verdict.levels import LEAST_LOSS, split

# Of its peers' rate. Above what makes a finding, so that noise hides no fault: another try costs little.
_WORTH_A_TRY = 0.92
_MOST_TRIES = 3


class Sorting(NamedTuple):
    confirmed: list[Suspect]
    cleared: list[Suspect]
    undecided: list[Suspect]
    # By link: a confirmed suspect explains it.
    settled: Mask
    leads: Leads


class Tries:
    """By link, as the fabric."""

    def __init__(self, fabric: Fabric) -> None:
        self._fabric = fabric
        self._twins: Numbering[object] = Numbering()
        self._rows: list[tuple[int, ...]] = []
        self._steps: Numbering[str] = Numbering()
        self.step: list[str] = []

    def follow(self, run: Run) -> None:
        round_id, ways = None, set()
        for flow in self._fabric.flows[len(self._rows) :]:
            round_, transfer = run.rounds[flow.round].round, flow.transfer
            if flow.round != round_id:
                round_id, ways = flow.round, {(t.src_nic or t.src, t.dst_nic or t.dst) for t in round_.transfers}
            both_ways = (transfer.dst_nic or transfer.dst, transfer.src_nic or transfer.src) in ways
            self.step.append(steps.step(round_))
            twin = self._twins[self.step[-1], transfer, both_ways]
            marks = self._steps[self.step[-1]], both_ways, steps.is_control(round_, flow.number)
            self._rows.append((flow.round, steps.attempt(round_), twin, *marks))
        columns = np.array(self._rows, dtype=np.intp).reshape(-1, 6).T
        # Twins are tries of one transfer under one load.
        self.round, self.attempt, self.twin, step, both, self._is_control = columns
        self._parts = {part.name: number for number, part in enumerate(self._fabric.parts) if part.hosts}
        # Links of one round that are peers whatever the tiers are.
        alike = self.round, self._fabric.group, self._fabric.position
        self._setting = np.unique(alike, axis=1, return_inverse=True)[1].ravel()
        self._is_followed_up = np.isin(step, step[self.attempt == steps.FOLLOW_UP])
        self._is_probe = (self.attempt == steps.FOLLOW_UP) & (both == 0)

    def links(self, suspect: Suspect) -> Ints:
        return np.searchsorted(self._fabric.slots, suspect.slots)

    def sort_out(self, suspects: list[Suspect], figures: Figures, expected: Floats, failed: Mask) -> Sorting:
        share = self._beside_controls(np.where(failed, 0, np.exp(figures.logs) / expected), figures.logs)
        ran = figures.measured | failed
        # Accused by something else than their peers, such as a floor.
        by_limit = np.zeros(len(share), dtype=bool)
        confirmed, others = list[Suspect](), list[Suspect]()
        for suspect in suspects:
            by_limit[self.links(suspect)] |= suspect.problem != "slow"
            (confirmed if self._is_confirmed(suspect, share) else others).append(suspect)
        parts = {suspect.name for suspect in confirmed if suspect.kind != "link" and suspect.problem == "slow"}
        confirmed = [suspect for suspect in confirmed if not self._follows_from(parts - {suspect.name}, suspect)]
        settled = self._settled(confirmed)

        short = (share < _WORTH_A_TRY) | by_limit
        tries = np.bincount(self.twin, ran)[self.twin]
        # Many slow tries may pass for a tier of their own.
        np.fmax.at(highest := np.zeros(len(self._twins)), self.twin, expected)
        sound = figures.measured & ~short & ~(np.exp(figures.logs) < _WORTH_A_TRY * highest[self.twin])
        excused = settled | ((np.bincount(self.twin, sound)[self.twin] > 0) & ~failed)
        others = [suspect for suspect in others if not settled[self.links(suspect)].all()]
        cleared, undecided, unexcused = list[Suspect](), list[Suspect](), np.zeros(len(share), dtype=bool)
        for suspect in others:
            links = self.links(suspect)
            unexcused[links] = ~excused[links] & short[links]
            (undecided if unexcused[links].any() else cleared).append(suspect)

        mean = np.bincount(self.twin, np.where(ran, share, 0))[self.twin] / np.maximum(tries, 1)
        # Later on a hint alone is not worth another round.
        limit = np.where(self._is_followed_up, np.exp(-LEAST_LOSS), _WORTH_A_TRY)
        hinted = (mean < limit) & ((self.attempt == steps.FIRST_TRY) | failed) & ((tries == 1) | ~excused)
        open_ = (hinted | unexcused) & ran & ~settled & (tries < _MOST_TRIES) & (self.attempt > 0)
        slots = self._fabric.slots
        leads = Leads(
            dict(zip(slots[short].tolist(), np.nan_to_num(share[short]).tolist(), strict=True)),
            frozenset(slots[open_].tolist()),
        )
        return Sorting([self._narrowed(s, share) for s in confirmed], cleared, undecided, settled, leads)

    def disturbed_rounds(self, logs: Floats) -> list[int]:
        """Follow-ups whose every control was far slower than its peers in the first tries."""
        known, group, found = ~np.isnan(logs), self._fabric.group, []
        for controls in split(self.round, np.flatnonzero(known & (self._is_control > 0))):
            peers = known & (self.attempt == steps.FIRST_TRY) & np.isin(group, group[controls])
            if peers.any() and logs[controls].max() < np.median(logs[peers]) - 2 * LEAST_LOSS:
                found.append(int(self.round[controls[0]]))
        return found

    def _beside_controls(self, share: Floats, logs: Floats) -> Floats:
        """A round whose controls are slow too confirms nothing. Nor does it clear anything."""
        share = share.copy()
        for links in split(self._setting, np.flatnonzero((self.attempt == steps.FOLLOW_UP) & (share > 0))):
            if len(controls := links[self._is_control[links] > 0]):
                beside = np.exp(logs[links] - logs[controls].max())
                share[links] = np.where(share[links] < _WORTH_A_TRY * beside, beside, share[links])
        return share

    def _is_confirmed(self, suspect: Suspect, share: Floats) -> bool:
        links = self.links(suspect)
        if not len(links) or not self.attempt[links].all():
            return True
        # A large part may be named although a few of its links are sound, and those may be the second try's.
        limit = min(1 - (suspect.loss or 0) / 2, np.exp(-LEAST_LOSS))
        again = share[links] < limit if suspect.problem == "slow" else np.ones(len(links))
        rounds = self.round[links]
        later = np.unique(rounds[self.attempt[links] == steps.FOLLOW_UP])
        return any((rounds != number).any() and again[rounds == number].mean() >= 0.5 for number in later)

    def _follows_from(self, slow_parts: set[str], suspect: Suspect) -> bool:
        """A part that sends slowly also delays its answers to what it receives, and a slow GPU slows its NIC."""
        is_small = suspect.problem == "slow" and suspect.kind in ("link", "nic")
        return bool(is_small and slow_parts and self._through(slow_parts, self.links(suspect)).all())

    def _settled(self, confirmed: list[Suspect]) -> Mask:
        """Their links, and all others through the same parts."""
        settled = self._through({suspect.name for suspect in confirmed if suspect.slots}, np.arange(len(self.twin)))
        for suspect in confirmed:
            settled[self.links(suspect)] = True
        return settled

    def _through(self, names: set[str], links: Ints) -> Mask:
        parts = [self._parts[name] for name in names if name in self._parts]
        sides = [side[links] for level in ("end", "device", "host") for side in self._fabric.ends[level]]
        through: Mask = np.isin(sides, parts).sum(axis=0) > 0
        return through

    def _narrowed(self, suspect: Suspect, share: Floats) -> Suspect:
        """By its tries with good partners, one way at a time."""
        if suspect.problem != "slow" or suspect.kind not in ("nic", "host"):
            return suspect
        fabric, part = self._fabric, self._parts[suspect.name]
        sent, received = (np.flatnonzero((side == part) & self._is_probe) for side in fabric.ends["end"])
        sends, receives = (len(links) > 0 and (share[links] >= _WORTH_A_TRY).all() for links in (sent, received))
        if len(sent) and len(received) and sends != receives:
            return replace(suspect, direction="receiving" if sends else "sending")
        gpu = next(filter(is_gpu, suspect.alternatives), None)
        probes = [*sent.tolist(), *received.tolist()]
        without_gpu = [link for link in probes if not is_gpu(fabric.flows[link].transfer.src)]
        if not (gpu and without_gpu and (share[without_gpu] >= _WORTH_A_TRY).all()):
            return suspect
        evidence = *suspect.evidence[:-1], f"One way and with host memory in this GPU's place, {suspect.name} is sound."
        return replace(suspect, name=gpu, kind="gpu", alternatives=(suspect.name,), evidence=evidence)
