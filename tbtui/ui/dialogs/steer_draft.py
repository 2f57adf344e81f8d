"""The fields of the picker's form that a live run can change."""

from tbtui.plan import patterns
from tbtui.plan import preset as presets
from tbtui.plan.options import OPTIONS
from tbtui.plan.preset import Preset
from tbtui.plan.sources import CMDLINE
from tbtui.plan.steering import FIXED_OPTIONS, Wish, needs_fresh_ranks
from tbtui.ui.picker.draft import FILE, SIZE, TEST, Draft, Field

# What a preset has of the size, the stride, the size of its groups and its executor.
_FIRST = (
    *(FILE, TEST, SIZE, "STRIDE", "GROUP_STRIDE", "GROUP_SIZE", "RING_SIZE", "NUM_GROUPS"),
    *("USE_DMA_EXEC", "USE_GPU_DMA"),
)


class SteerDraft(Draft):
    def __init__(self, what: str) -> None:
        super().__init__(what, [], {})

    @classmethod
    def of(cls, wish: Wish) -> "SteerDraft":
        draft = cls(wish.what if wish.what == CMDLINE or wish.what in presets.bundled() else FILE)
        draft.texts = {SIZE: wish.size or "", TEST: " ".join(wish.words)}
        for assignment in wish.assignments:
            name, _, text = assignment.partition("=")
            draft.texts[name.strip().upper()] = text
        draft.set(FILE, wish.what)
        return draft

    @property
    def wish(self) -> Wish:
        assignments = tuple(
            f"{f.name}={self.text(f.name)}" for f in self.fields if f.name in OPTIONS and self.text(f.name)
        )
        return Wish(self._source, self.text(SIZE) or None, assignments, tuple(filter(None, [self.text(TEST)])))

    def _fields(self, preset: Preset | None) -> list[Field]:
        fields = [field for field in super()._fields(preset) if field.name not in FIXED_OPTIONS]
        return sorted(fields, key=lambda field: (*_FIRST, field.name).index(field.name))


def can_follow(what: str) -> bool:
    """Of an entry in the picker's list."""
    path = presets.bundled().get(what)
    return not (path and needs_fresh_ranks(patterns.load(presets.load(path).pattern)))
