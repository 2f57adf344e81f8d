"""The matrix that the user has chosen."""

import os
from collections.abc import Mapping
from pathlib import Path

from tbtui.errors import UsageError
from tbtui.plan.choices import Choice
from tbtui.plan.sources import as_utf8
from tbtui.plan.sparse.shape import Shape


def matrix_of(choices: Mapping[str, Choice]) -> Shape | None:
    if "SPARSE_MATRIX" not in choices or not (name := choices["SPARSE_MATRIX"].value):
        return None
    if as_utf8(path := os.path.abspath(os.path.expanduser(str(name)))) != path:  # noqa: PTH100, PTH111
        raise UsageError(f"The path of the matrix {as_utf8(path)} is not UTF-8. Rename it.")
    # SciPy takes long to import.
    from tbtui.plan.sparse import matrix_file

    return matrix_file.shape_of(Path(path))
