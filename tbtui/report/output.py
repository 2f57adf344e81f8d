"""Output files appear whole, or not at all."""

import contextlib
import secrets
import shutil
from pathlib import Path

from tbtui.errors import UsageError


def write_whole(path: Path, content: str | bytes, make_folder: bool = False) -> None:
    target = path.resolve()
    draft = target.with_name(f".tbtui-{secrets.token_hex(8)}")
    try:
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}. Choose another place.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
