from pkgutil import resolve_name

from harness import ROOT

from tbtui.units import format_size

# In the order of the table.
CONSTANTS = """
    plan.sources:_LARGEST_BYTES plan.grammar.lines:_MOST_SUB_EXECS plan.grammar.words:_MOST_BUFFERS
    plan.grammar.lines:_MOST_LAPS plan.grammar.expansion:_MOST_BUFFERS textfile:MOST_LINES
    plan.limits:MOST_IN_ROUND plan.limits:MOST_IN_PLAN plan.limits:MOST_ROUNDS launch.placement:_MOST_LOCAL_RANKS
    plan.job:_MOST_DEVICES units:_LARGEST_SIZE units:_LONGEST_HOURS plan.kinds:_LONGEST_LIST
    yamlfile:_LARGEST_BYTES yamlfile:_DEEPEST yamlfile:_MOST_NODES rules.criteria:_LONGEST
    regexes:MOST_REPEATS regexes:PATIENCE_SECONDS
    record.opening:_LONGEST_HEADER_BYTES record.opening:_LONGEST_LINE_BYTES record.opening:MOST_IDLE_LINES
    rules.results:_MOST_CELLS rules.baseline_file:_LARGEST_BYTES
    record.logs:LARGEST_LOG_BYTES record.logs.lines:LONGEST_LINE record.logs.work:MOST_RANKS
    record.opening:MOST_UNPACKED_BYTES record.opening:_MOST_RATIO verdict.switches:_LARGEST_BYTES hostlist:MOST_HOSTS
    plan.sparse.matrix_file:MOST_ROWS plan.sparse.matrix_file:MOST_ENTRIES plan.sparse.matrix_file:_LONGEST_LINE
"""


def test_the_table_of_limits_has_the_values_of_the_code():
    rows = (ROOT / "docs/limits.md").read_text().split("\n\n")[2].splitlines()[2:]
    for row, name in zip(rows, CONSTANTS.split(), strict=True):
        value = resolve_name(f"tbtui.{name}")
        assert row.endswith((f"| {value:,} |", f"| {format_size(value)} |")), name
