"""Only its title: operations have their tables in any layout, from operation_tables.py."""

from tbtui.report.layouts import Layout

LAYOUT = Layout("HPCG")
