"""A table for each ring."""

from functools import partial

from tbtui.report.layouts import Layout
from tbtui.report.tables import ring_tables

LAYOUT = Layout(
    "PodRing", partial(ring_tables.by_round, ring_tables.table_per_ring), partial(ring_tables.banner, "IntraPod Ring")
)
