"""The worst rings, each as a circle that runs clockwise."""

import math
from collections.abc import Iterator

import numpy as np

from tbtui.record.links import RingLinks
from tbtui.report.figures import BLAMED_LEGEND
from tbtui.report.page.tags import Html, join, picture, tag
from tbtui.report.standing import Standing, label
from tbtui.units import plural

_MOST_RINGS, _MOST_NAMED, _MOST_ARCS = 12, 16, 120
_WIDTH, _HEIGHT, _RADIUS = 340, 310, 112
_NODE_WIDTH, _NODE_HEIGHT = 46, 16


def draw(standing: Standing) -> Html:
    rings = standing.run.index.rings
    if not rings:
        return Html()
    # Of each hop's two figures, the worse.
    worse = np.arange(standing.count) + standing.count * standing.gravity.reshape(2, -1).argmax(axis=0)
    hops = [worse[ring.hops.start : ring.hops.stop] for ring in rings]
    order = np.argsort([-standing.gravity[own].max() for own in hops], kind="stable")[:_MOST_RINGS]
    which = f"The worst {len(order)} of {len(rings):,} rings" if len(order) < len(rings) else "The worst first"
    note = f"{which}. Data flows clockwise. A thick hop has failed or is blamed; {BLAMED_LEGEND}"
    figures = (_figure(standing, rings[number], hops[number].tolist()) for number in order)
    return join([tag("p", note, kind="note"), tag("div", *figures, kind="figures")])


def _figure(standing: Standing, ring: RingLinks, hops: list[int]) -> Html:
    hosts = {standing.run.hosts[member] for member in ring.members}
    title = f"Ring {ring.id}" + f", round {ring.round + 1:,}" * (len(standing.run.rounds) > 1)
    worst = max(hops, key=standing.gravity.__getitem__)
    lines = [
        f"{plural(len(hops), 'hop')}, {plural(len(hosts), 'host')}",
        f"worst: {'NIC ' * (worst >= standing.count)}{standing.figure(worst)}",
        standing.run.index.links[worst % standing.count].name,
    ]
    centre = (_text(line, _WIDTH / 2, _HEIGHT / 2 + 15 * (row - 1), "dim") for row, line in enumerate(lines))
    named = _names(standing, ring) if len(hops) <= _MOST_NAMED else ()
    return tag(
        "figure", tag("figcaption", title), picture(_WIDTH, _HEIGHT, title, *_arcs(standing, hops), *named, *centre)
    )


def _arcs(standing: Standing, hops: list[int]) -> Iterator[Html]:
    """An arc that stands for several hops shows the worst."""
    readings, index = standing.readings, standing.run.index
    groups = np.array_split(hops, min(len(hops), _MOST_ARCS))
    for number, group in enumerate(groups):
        at = int(group[standing.gravity[group].argmax()])
        slot = (index.direct_slots if at < standing.count else index.nic_slots)[at % standing.count]
        kind = "" if np.isnan(standing.verdict.expected[slot]) else "good"
        kind = (
            "bad" if readings.blamed[at] or readings.failed[at] else "none" if np.isnan(readings.values[at]) else kind
        )
        start, middle, end = (_point((number + part) / len(groups), _RADIUS) for part in (0, 0.5, 1))
        bends = "".join(f"A{_RADIUS} {_RADIUS} 0 0 1 {x:.1f} {y:.1f}" for x, y in (middle, end))
        hint = tag("title", f"{index.links[at % standing.count].name}: {standing.figure(at)}")
        yield tag("path", hint, d=f"M{start[0]:.1f} {start[1]:.1f}{bends}", kind=f"hop {kind}")


def _names(standing: Standing, ring: RingLinks) -> Iterator[Html]:
    readings = standing.readings
    for number, (member, link) in enumerate(zip(ring.members, ring.hops, strict=True)):
        x, y = _point(number / len(ring.members), _RADIUS)
        width = max(_NODE_WIDTH - 8 * (len(ring.members) > 12), 6.5 * len(member) + 4)
        box = {"x": x - width / 2, "y": y - _NODE_HEIGHT / 2, "width": width, "height": _NODE_HEIGHT}
        yield tag(
            "g", tag("title", standing.run.hosts[member]), tag("rect", kind="node", rx=4, **box), _text(member, x, y)
        )
        turn = (number + 0.5) / len(ring.members)
        x, y = _point(turn, _RADIUS + 22 + 12 * abs(math.sin(math.tau * turn)))
        sides = [at for at in (link, link + standing.count) if standing.exists[at]]
        for row, at in enumerate(sides):
            text = "NIC " * (at >= standing.count) + label(readings, at)
            is_bad = bool(readings.blamed[at] or readings.failed[at])
            yield _text(text, x, y + 12 * (row - (len(sides) - 1) / 2), "bad" * is_bad)


def _text(text: str, x: float, y: float, kind: str = "") -> Html:
    return tag("text", text, x=x, y=y + 4, kind=f"middle {kind}")


def _point(turn: float, radius: float) -> tuple[float, float]:
    return _WIDTH / 2 + radius * math.sin(math.tau * turn), _HEIGHT / 2 - radius * math.cos(math.tau * turn)
