"""Sparse routines on a rank: their operands, their calls on the CPU and on a GPU, and the check of their results."""

from tbtui.engine.sparse.runner import SparseRunner

RUNNER = SparseRunner
