"""Where a record goes, without harm to one that is there."""

import os
import time
from pathlib import Path
from typing import BinaryIO

import platformdirs

from tbtui.errors import UsageError


def runs_folder() -> Path:
    return platformdirs.user_state_path("tbtui") / "runs"


def default_path(preset: str) -> Path:
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{preset}-{os.getpid()}.jsonl"
    return runs_folder() / name


def check_is_free(path: Path, force: bool) -> None:
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give --record the name of a file.")
    if path.exists() and not force:
        raise UsageError(f"{path} exists already. Give --record another name, or add --force to replace it.")


def create(path: Path, force: bool) -> BinaryIO:
    try:
        # Other users of a login node have no business with the runs that one has not put elsewhere.
        path.parent.mkdir(0o700 if path.parent == runs_folder() else 0o777, parents=True, exist_ok=True)
        if force and path.is_file():
            # A new file, so that whoever follows the old one never sees two runs mixed.
            path.resolve().unlink()
        return path.open("wb" if force else "xb")
    except OSError as error:
        raise UsageError(
            f"The record {path} cannot be written: {error.strerror}. Give --record another place."
        ) from None
