"""Change several files, all or none."""

import contextlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from bot.support.errors import FileError


def replace_all(contents: Mapping[Path, bytes]) -> None:
    """Write each file beside its target, and then rename them all. Raises FileError with every file as it was."""
    with contextlib.ExitStack() as cleanup, contextlib.ExitStack() as undo:
        try:
            for file, data in contents.items():
                new, old = _beside(file, "new"), _beside(file, "old")
                cleanup.callback(new.unlink, missing_ok=True)
                cleanup.callback(old.unlink, missing_ok=True)
                new.write_bytes(data)
                if file.exists():
                    # A rename would replace a file that its owner made read-only.
                    file.open("ab").close()
                    shutil.copymode(file, new)
                    shutil.copy2(file, old)
            for file in contents:
                old = _beside(file, "old")
                _beside(file, "new").replace(file)
                undo.callback(*((old.replace, file) if old.exists() else (file.unlink,)))
        except OSError as error:
            raise FileError(str(file), None, f"{(error.strerror or str(error)).lower()}; no file was changed") from None
        undo.pop_all()


def _beside(file: Path, role: str) -> Path:
    return file.with_name(f".{file.name}.{os.getpid()}.{role}")
