"""What may change between two phases of a run, on the same ranks."""

from collections.abc import Callable
from typing import NamedTuple

from tbtui.plan.options import OPTIONS
from tbtui.plan.patterns import Pattern

# The NICs are chosen and set up once, and the front end acts on the others as it starts and ends.
FIXED_OPTIONS = frozenset(
    {name for name, option in OPTIONS.items() if option.for_clusters} | {"TB_DUMP_CFG_FILE", "SWEEP_FILE", "DEADLINE"}
)
# It is told why a change was refused, or None once the new phase has begun. Any thread may call it.
Answer = Callable[[str | None], object]


class Wish(NamedTuple):
    """The part of `tbtui run` that says what to run."""

    what: str
    size: str | None = None
    # As after --set.
    assignments: tuple[str, ...] = ()
    # The test of `cmdline`.
    words: tuple[str, ...] = ()


def needs_fresh_ranks(pattern: Pattern) -> bool:
    """The doctor would find the ranks themselves on the GPUs, and a check of one host starts its own."""
    return pattern.asks_doctor or pattern.stays_on_host
