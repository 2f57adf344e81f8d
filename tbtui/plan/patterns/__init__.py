"""The patterns that presets are made of. A preset's `kind` names a module here, which has a PATTERN."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import msgspec

from tbtui.errors import suggest
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Round


class Pattern(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Its fields are the keys of a preset's `pattern`."""

    # Its rounds are made one at a time as the run goes, and none is run twice.
    endless: ClassVar[bool] = False
    # It is endless, chooses each round but the first from `build.results`, and comes to an end by itself.
    adaptive: ClassVar[bool] = False
    # It checks the host on which it is started, whatever job or launcher surrounds it.
    stays_on_host: ClassVar[bool] = False
    asks_doctor: ClassVar[bool] = False
    # It sweeps the sizes unless one is given, and each device is a GPU or a rank of its own.
    is_collective: ClassVar[bool] = False

    @property
    def option_names(self) -> list[str]:
        """Beside the common ones."""
        return []

    @property
    def default_ranks(self) -> int | None:
        """For a run on this host, if the pattern has a wish."""
        return None

    @property
    def needs_collectives(self) -> bool:
        """The ranks then say which version of RCCL or NCCL they have, if any."""
        return self.is_collective

    @property
    def needs_like_nics(self) -> bool:
        """Ranks with more or fewer NICs than the others are unfit for it."""
        return False

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        """Raises UsageError if the hardware or the options do not suit it."""
        raise NotImplementedError


def load(fields: Mapping[str, Any]) -> Pattern:
    """Raises msgspec.ValidationError."""
    fields = dict(fields)
    kind, kinds = str(fields.pop("kind", "")), [module.name for module in pkgutil.iter_modules(__path__)]
    if kind not in kinds:
        raise msgspec.ValidationError(f"its pattern's kind is {kind!r}. {suggest(kind, kinds)[:-1]}")
    # Not strict, because numbers in YAML are kept as text.
    pattern: Pattern = msgspec.convert(fields, importlib.import_module(f"{__name__}.{kind}").PATTERN, strict=False)
    return pattern
