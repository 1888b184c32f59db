"""Change several files, all or none."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.support.errors import FileError


def replace_all(contents: Mapping[Path, bytes]) -> None:
    """Write each file beside its target, and then rename them all. Modes, owners and symbolic links stay.

    Raises FileError with every file as it was.
    """
    with ExitStack() as cleanup, ExitStack() as undo:
        try:
            staged = {}
            for file, data in contents.items():
                target = Path(os.path.realpath(file))
                folder = Path(cleanup.enter_context(TemporaryDirectory(prefix=".placement-", dir=target.parent)))
                new, old = folder / "new", folder / "old"
                with new.open("wb") as stream:
                    stream.write(data)
                    stream.flush()
                    os.fsync(stream.fileno())
                if target.exists():
                    shutil.copy2(target, old)
                    with suppress(PermissionError):  # only root may keep another user as the owner
                        os.chown(new, target.stat().st_uid, target.stat().st_gid)
                    shutil.copymode(target, new)
                    target.open("ab").close()  # a rename would replace a file that its owner made read-only
                staged[file] = target, new, old
            for file in contents:
                target, new, old = staged[file]
                new.replace(target)
                undo.callback(*((old.replace, target) if old.exists() else (target.unlink,)))
        except OSError as error:
            raise FileError(str(file), None, f"{(error.strerror or str(error)).lower()}; no file was changed") from None
        undo.pop_all()
