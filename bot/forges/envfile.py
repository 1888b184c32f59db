"""The file of settings that `setup` writes.

Values are never quoted and hold nothing that needs it, since `docker --env-file` and `kubectl --from-env-file` would
keep the quotes. So those two, a shell, Compose and systemd all read it alike.
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from bot.support.errors import UserError
from bot.support.text import decode


def read(path: Path) -> dict[str, str]:
    return {name: value.strip().strip("'\"") for name, value, _ in _lines(path) if name}


def update(path: Path, settings: Mapping[str, str]) -> None:
    """Write these settings and keep every other line. The file is never readable by anyone but its owner."""
    lines = [line for name, _, line in _lines(path) if name not in settings]
    lines += [f"{name}={value}" for name, value in settings.items()]
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:  # a failed write leaves no secret behind
            new = Path(folder, "new")
            new.touch(0o600)
            new.write_text("".join(f"{line}\n" for line in lines), "utf-8")
            new.replace(target)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}. Choose another place with --env-file") from None


def _lines(path: Path) -> list[tuple[str, str, str]]:
    """Each line's name (empty for a comment), its value, and the whole of it."""
    found = []
    for line in decode(path.read_bytes(), str(path)).splitlines() if path.exists() else ():
        name, equals, value = line.strip().removeprefix("export ").partition("=")
        found.append((name.strip() if equals and not name.startswith("#") else "", value, line))
    return found
