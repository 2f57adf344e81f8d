"""The doctor's text."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator

from tbtui import hostlist
from tbtui.doctor.findings import Answer, Finding
from tbtui.hardware.sysfs import natural
from tbtui.record.events import Pcie
from tbtui.record.parts import local_name
from tbtui.report.plain import printable
from tbtui.units import plural

_WIDTH = 100


def would_work(answers: list[Answer], others: list[Finding]) -> bool:
    return not _levels(answers, others)["problem"]


def report(answers: list[Answer], launch: list[Finding], differences: list[Finding]) -> str:
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for answer in sorted(answers, key=lambda answer: natural(answer.rank.host)):
        alike[(*_inventory(answer), *_findings(answer.findings))].append(answer.rank.host)
    blocks = [("Launch", list(_findings(launch)))]
    for lines, hosts in alike.items():
        blocks.append((hostlist.fold(hosts) + f" ({len(hosts):,} hosts alike)" * (len(hosts) > 1), list(lines)))
    blocks.append(("Between hosts", list(_findings(differences))))
    others = launch + differences
    levels = _levels(answers, others)
    counts = [plural(levels["problem"], "problem"), plural(levels["warning"], "warning")]
    outcome = f"A run would {'work' if would_work(answers, others) else 'not work'}"
    texts = ["\n".join([printable(title), *lines]) for title, lines in blocks if lines]
    return "\n\n".join([*texts, f"{outcome}: {', '.join(counts)}, {levels['not checked']:,} not checked.\n"])


def _levels(answers: list[Answer], others: list[Finding]) -> Counter[str]:
    """What several hosts share counts once."""
    return Counter(finding.level for finding in {*others, *(f for answer in answers for f in answer.findings)})


def _inventory(answer: Answer) -> Iterator[str]:
    rank = answer.rank
    for title, versions in (("software", answer.software), ("system", rank.versions)):
        yield from _row(f"{title:<12}", *(f"{name} {version}" for name, version in versions.items()))
    yield from _row(f"{'pod':<12}", rank.pod)
    for gpu in rank.devices:
        yield from _row(f"{local_name(gpu.name):<12}", gpu.model, gpu.pci, _link(gpu.pcie), _near(gpu.nics))
    for nic in rank.nics:
        port = (nic.state, nic.link_layer, f"{nic.gbit:g} Gbit/s" if nic.gbit else None)
        yield from _row(f"{nic.local_name:<12}", *port, nic.pci, _link(nic.pcie), _near(nic.devices))


def _link(pcie: Pcie | None) -> str | None:
    return f"{pcie.speed:g} GT/s x{pcie.width}" if pcie else None


def _near(names: tuple[str, ...]) -> str | None:
    return f"near {' '.join(map(local_name, names))}" if names else None


def _findings(findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        level = finding.level.upper() if finding.level in ("problem", "warning") else finding.level
        lead = f"{level:<12} {finding.check:<15}"
        yield from _row(lead, finding.text)
        if finding.cure:
            yield from _row(" " * len(lead), f"{'Try' if finding.level == 'not checked' else 'Cure'}: {finding.cure}")


def _row(lead: str, *cells: str | None) -> list[str]:
    start, text = f"  {printable(lead)} ", printable(", ".join(filter(None, cells)))
    indent = " " * len(start)
    # Commands and paths stay whole, so that they can be copied.
    return textwrap.wrap(
        text, _WIDTH, initial_indent=start, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
