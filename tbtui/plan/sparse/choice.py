"""The matrix that the user has chosen."""

import os
from collections.abc import Mapping
from pathlib import Path

from tbtui.plan.choices import Choice
from tbtui.plan.sparse.shape import Shape


def matrix_of(choices: Mapping[str, Choice]) -> Shape | None:
    if "SPARSE_MATRIX" not in choices or not (name := choices["SPARSE_MATRIX"].value):
        return None
    # SciPy takes long to import.
    from tbtui.plan.sparse import matrix_file

    return matrix_file.shape_of(Path(os.path.expanduser(str(name))).absolute())  # noqa: PTH111
