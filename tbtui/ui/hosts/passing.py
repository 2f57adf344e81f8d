"""Which hosts the links' filter leaves on the Hosts tab."""

from tbtui.ui.state.frame import Frame
from tbtui.ui.state.selection import Selection, matching


def passing_hosts(frame: Frame, selection: Selection) -> set[str] | None:
    """Those that it singles out by name, or else those at the ends of its links. None without a filter."""
    if not selection.query.strip():
        return None
    run = frame.run
    names = list({rank.host for rank in run.header.ranks})
    if 0 < len(named := matching(names, selection.query)) < len(names):
        return {names[number] for number in named}
    links = (run.index.links[number] for number in selection.passing(frame).tolist())
    return {run.hosts[end] for link in links for end in (link.src, link.dst)}
