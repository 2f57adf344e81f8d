"""A style of the dark theme in the light one, and in 256, 16 or no colours."""

from collections.abc import Callable
from functools import cache, lru_cache

from rich.color import Color
from rich.style import Style

from tbtui.report.heat import heat_scale
from tbtui.ui.drawing import palette

_MARKED_GROUNDS = (palette.CURSOR.bgcolor, Color.parse(palette.FIELD))
# Of 255. A background of Textual's own that is lighter than this marks something.
_MARKING_LIGHTNESS = 60
_CUBE_STEPS = (0, 95, 135, 175, 215, 255)
_GREYS = range(8, 239, 10)
_LEAST_CHROMA = 60
_DEEP_BLUE = 18


@lru_cache(4096)
def in_light(style: Style) -> Style:
    def light(colour: Color) -> Color:
        twins = _twins(colour)
        return Color.parse(twins.light) if twins else colour

    return _recoloured(style, light)


@lru_cache(4096)
def in_256_colours(style: Style) -> Style:
    """Rich would make every dark background black, or navy, and so lose the cursor."""
    return _recoloured(style, _nearest_of_256)


@lru_cache(4096)
def in_few_colours(style: Style, has_colours: bool) -> Style:
    """On the terminal's own background, be that light or dark. What had another background is in reverse."""
    ink, ground = style.color, style.bgcolor
    is_badge = ink == Color.parse(palette.BACKGROUND)
    is_marked = ground and not _twins(ground) and _lightness(ground) > _MARKING_LIGHTNESS
    reverse = bool(is_badge or is_marked or ground in _MARKED_GROUNDS) != bool(style.reverse)
    ink = ground if is_badge else None if reverse else ink
    plain = style.without_color + Style(reverse=reverse, dim=False)
    if has_colours:
        return plain + Style(color=_nearest_of_16(ink) if ink else None)
    return plain + Style(bold=True) if style.color == palette.BAD.color else plain


def _recoloured(style: Style, change: Callable[[Color], Color]) -> Style:
    return style + Style.from_color(*(colour and change(colour) for colour in (style.color, style.bgcolor)))


def _twins(colour: Color) -> palette.Twins | None:
    return palette.TWINS.get(colour.get_truecolor().hex)


def _lightness(colour: Color) -> float:
    red, green, blue = colour.get_truecolor()
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _nearest_of_16(colour: Color) -> Color | None:
    """None for the terminal's own."""
    if twins := _twins(colour):
        return None if twins.ansi == "default" else Color.parse(twins.ansi)
    parts = colour.get_truecolor()
    if max(parts) - min(parts) < _LEAST_CHROMA:
        return None
    # The bits of an ANSI colour's number are red, green and blue.
    return Color.from_ansi(sum(1 << bit for bit, part in enumerate(parts) if 2 * part > max(parts) + min(parts)))


@cache
def _nearest_of_256(colour: Color) -> Color:
    if not (parts := colour.triplet):
        return colour
    if parts.hex == heat_scale.COLOURS[0]:
        # The nearest is a teal, lighter than the next levels, which would make slow links look better than sound ones.
        return Color.from_ansi(_DEEP_BLUE)
    steps = [min(range(6), key=lambda step: abs(_CUBE_STEPS[step] - part)) for part in parts]
    grey = min(_GREYS, key=lambda grey: abs(3 * grey - sum(parts)))
    numbers = 16 + 36 * steps[0] + 6 * steps[1] + steps[2], 232 + _GREYS.index(grey)
    return min(
        map(Color.from_ansi, numbers),
        key=lambda near: sum((a - b) ** 2 for a, b in zip(near.get_truecolor(), parts, strict=True)),
    )
