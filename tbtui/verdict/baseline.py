"""Each link against the same link in an earlier run."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import groupby

import numpy as np

from tbtui.record.events import Header
from tbtui.record.links import Flow
from tbtui.record.run import Run
from tbtui.record.totals import Floats
from tbtui.units import plural
from tbtui.verdict.causes import Evidence, Explainer
from tbtui.verdict.fabric import Fabric, Mask
from tbtui.verdict.figures import Figures, figures_of, sized, sureness
from tbtui.verdict.findings import Comparison, Suspect
from tbtui.verdict.identity import Matching, Piece
from tbtui.verdict.nominal import KERNEL_VARIABLES
from tbtui.verdict.operation_baseline import OperationBaseline
from tbtui.verdict.shortfalls import noise_between_runs
from tbtui.verdict.suspects import slow_suspect
from tbtui.verdict.widespread import explain_all
from tbtui.verdict.workers import Workers

_NAMED_CHANGES = 5


class Baseline:
    """For one run, whose plan may grow."""

    def __init__(self, header: Header, baseline: Run) -> None:
        self._matching = matching = Matching(header, baseline.header)
        self._same = {name: matching.same.get(piece) for name, piece in matching.here.items()}
        # The variables of the kernel are no part of a transfer's traits.
        settings = [(header.setting(name), baseline.header.setting(name)) for name in KERNEL_VARIABLES]
        self._retuned = any(None not in pair and pair[0] != pair[1] for pair in settings)

        fabric = Fabric(baseline, {})
        figures = figures_of(baseline, fabric, sized(fabric))
        repeats: dict[Hashable, list[int]] = defaultdict(list)
        for link, key in enumerate(_keys(baseline, fabric.flows, matching.there)):
            repeats[key].append(link)
        order = np.where(figures.measured, figures.gbps, np.nan)
        # Of a transfer that the baseline ran in several rounds, each in its turn, and then the middle one.
        self._turns = {key: iter([link for link in links if order[link] >= 0]) for key, links in repeats.items()}
        self._middles = {key: _middle(links, order) for key, links in repeats.items()}
        self._unused = {
            key: (_name(fabric.flows[link], matching.there), float(order[link])) for key, link in self._middles.items()
        }
        # The last column is for the transfers that the baseline lacks.
        self._table = np.pad(np.array([order, figures.logs, figures.doubt]), ((0, 0), (0, 1)))
        self._table[:, -1] = np.nan
        self._twins: list[int] = []
        self._operations = OperationBaseline(baseline, Workers(baseline, fabric, {}), matching.there)

    def of_operations(self, run: Run) -> Floats:
        return self._operations.twins(run, self._same)

    def follow(self, run: Run, fabric: Fabric) -> None:
        flows = fabric.flows[len(self._twins) :]
        for flow, key in zip(flows, _keys(run, flows, self._same), strict=True):
            if key not in self._turns or (self._retuned and flow.transfer.executor == "GFX"):
                self._twins.append(-1)
            else:
                self._twins.append(next(self._turns[key], self._middles[key]))
                self._unused.pop(key, None)
        self._gbps, self._logs, self._doubt = self._table[:, self._twins]
        self._only_there = list(self._unused.values())
        self._only_here: list[int] = fabric.slots[np.array(self._twins) < 0].tolist()

    def comparison(self, fabric: Fabric, slots: int, operations: dict[int, tuple[float, float]]) -> Comparison:
        by_slot = np.full(slots, np.nan)
        by_slot[fabric.slots] = self._gbps
        return Comparison(by_slot, self._only_here, self._only_there, self._matching.changes, operations)

    def judged(self, figures: Figures) -> Mask:
        known: Mask = ~np.isnan(self._logs - figures.logs)
        return known

    def suspects(self, fabric: Fabric, explainer: Explainer, figures: Figures) -> Iterator[Suspect]:
        yield from self._matching.suspects
        loss = self._logs - figures.logs
        noise, freedom = noise_between_runs(loss, fabric.medium)
        evidence = Evidence(loss, np.maximum(noise, np.hypot(figures.doubt, self._doubt)), sureness(loss, freedom))
        for cause in explain_all(fabric, explainer, evidence):
            yield slow_suspect(fabric, cause, figures.gbps, self._gbps, "fallen", "the baseline")

    def describe(self, figures: Figures, by_peers: Mask) -> tuple[list[str], list[str]]:
        """Doubts and coverage."""
        judged, changes = self.judged(figures), [c.text for c in self._matching.changes if c.what != "missing"]
        alone = int((judged & ~by_peers).sum())
        compared = f"Compared {plural(int(judged.sum()), 'transfer')} with the baseline"
        coverage = [f"{compared}{f', {alone:,} of them with too few peers' * bool(alone)}."] * bool(len(judged))
        if self._only_here or self._only_there:
            coverage.append(f"{len(self._only_here):,} are only in this run, and {len(self._only_there):,} only there.")
        coverage += changes[:_NAMED_CHANGES]
        if len(changes) > _NAMED_CHANGES:
            coverage.append(f"The hardware differs in {plural(len(changes) - _NAMED_CHANGES, 'more place')}.")
        # A run in which no link can be judged has its doubt already.
        if judged.any() or np.isnan(figures.logs).all():
            return [], coverage
        if not self._matching.same:
            return ["The baseline has none of this run's hardware. Give a run of the same hosts."], coverage
        cure = "Give a run of the same preset, size and variables."
        return [f"No transfer could be compared with the baseline. {cure}"], coverage


def _keys(run: Run, flows: list[Flow], pieces: Mapping[str, Piece | None]) -> Iterator[Hashable]:
    """Equal for transfers that join the same hardware in the same way, and under the same load."""
    for number, own in groupby(flows, lambda flow: flow.round):
        round_ = run.rounds[number].round
        traits, keys = run.traits(round_.id), []
        ends = [((t.src_nic or t.src, t.executor), (t.dst_nic or t.dst, t.executor)) for t in round_.transfers]
        sends, receives = (Counter(side) for side in zip(*ends, strict=True))
        for transfer, alike, (src, dst) in zip(round_.transfers, traits, ends, strict=True):
            spots = (spot.device for spot in transfer.more_src + transfer.more_dst)
            names = (transfer.src, transfer.dst, transfer.exe, transfer.src_nic, transfer.dst_nic, *spots)
            hardware = tuple(name and pieces.get(name, name) for name in names)
            # The traits of a ring's hop leave its company out.
            load = (sends[src], receives[dst]) if round_.rings else None
            keys.append((hardware, alike._replace(own_round=None), load, transfer.path in ("mpi", "all peers")))
        # In a round of unlike transfers, all the others must be the same too.
        company = frozenset(Counter(keys).items()) if any(alike.own_round is not None for alike in traits) else None
        mark = company and hash(company)
        yield from ((keys[flow.number], mark) for flow in own)


def _middle(links: list[int], gbps: Floats) -> int:
    known = sorted((link for link in links if gbps[link] >= 0), key=lambda link: gbps[link]) or links
    return known[len(known) // 2]


def _name(flow: Flow, pieces: Mapping[str, Piece]) -> str:
    ends = (flow.transfer.src_nic or flow.transfer.src, flow.transfer.dst_nic or flow.transfer.dst)
    return ">".join(pieces[end].name if end in pieces else end for end in ends)
