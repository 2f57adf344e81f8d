"""A column for each ring."""

from functools import partial

from tbtui.report.layouts import Layout
from tbtui.report.tables import ring_tables

LAYOUT = Layout(
    "Rings", partial(ring_tables.by_round, ring_tables.column_per_ring), partial(ring_tables.banner, "Rings")
)
