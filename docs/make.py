"""Remakes the manual's tables of presets and variables from their declarations: python docs/make.py"""

import re
from pathlib import Path

from tbtui.plan import preset as presets
from tbtui.plan.options import OPTIONS
from tbtui.plan.patterns.lines import LinesPattern

DOCS = Path(__file__).parent
PRESETS = {name: presets.load(path) for name, path in presets.bundled().items()}
# Each page with the layouts that it describes.
PAGES = {
    "[Rings](#rings)": ("podring", "rings", "nicrings"),
    "[Checks](locate.md)": ("locate", "acceptance"),
    "[Pairs](pairs.md)": ("pairs", "all_to_all", "latency"),
    "[Sweeps](sweeps.md)": ("scaling", "schmoo", "one2all", "transfers", "a2asweep", "gfxsweep", "hbm", "smoketest"),
    "[Collectives](collectives.md)": ("collective",),
    "[Sparse](sparse.md)": ("sparse",),
}


def table(titles, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in (titles, *rows)]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:]])


def preset_table():
    links = {layout: link for link, layouts in PAGES.items() for layout in layouts}
    order = [*PAGES, ""]
    rows = [(f"`{name}`", preset.description, links.get(preset.layout, "")) for name, preset in PRESETS.items()]
    return table(("Preset", "What it runs", "Details"), sorted(rows, key=lambda row: order.index(row[2])))


def readers(option):
    """The presets that read the variable, each with any default of its own. Of a common variable, only those."""
    for name, preset in PRESETS.items():
        own, on_hip = ((values or {}).get(option.name) for values in (preset.options, preset.hip_options))
        if defaults := [own] * (own not in (None, option.default_text)) + [f"hip: {on_hip}"] * bool(on_hip):
            yield f"{name} ({'; '.join(defaults)})"
        elif not option.common and option.name in preset.option_names:
            yield name
    if option.name in LinesPattern("").option_names:
        yield "configs"


def variable_table(options, last_title):
    rows = [(f"`{o.name}`", f"`{o.default_text}`", o.help, ", ".join(readers(o))) for o in options]
    columns = 4 if any(row[3] for row in rows) else 3
    return table(("Variable", "Default", "Meaning", last_title)[:columns], [row[:columns] for row in rows])


def variable_tables():
    for for_clusters in (False, True):
        common = [o for o in OPTIONS.values() if o.common and o.for_clusters == for_clusters]
        yield variable_table(common, "Other defaults")
    yield variable_table([o for o in OPTIONS.values() if not o.common], "Read by")


def remade():
    """Each page's text, with new tables in the places that it marks."""
    for name, tables in {"presets.md": [preset_table()], "variables.md": variable_tables()}.items():
        first, *rest = re.split(r"(?<=<!-- Made by docs/make\.py -->\n)(?:\|.*\n)*", (DOCS / name).read_text())
        yield DOCS / name, first + "".join(f"{new}\n{after}" for new, after in zip(tables, rest, strict=True))


if __name__ == "__main__":
    for path, text in remade():
        path.write_text(text)
