"""The source of the sparse kernels, and what it is compiled with."""

from pathlib import Path

from tbtui.plan.sparse.routines import WIDTH

SOURCE = Path(__file__).with_suffix(".cu")
THREADS = 256
# The threads that share a row in sddmm.
LANES = 8


def options(block: tuple[int, int]) -> tuple[str, ...]:
    return f"-DWIDTH={WIDTH}", f"-DLANES={LANES}", f"-DHIGH={block[0]}", f"-DWIDE={block[1]}"
