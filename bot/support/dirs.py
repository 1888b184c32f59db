"""Where things are kept on disk."""

import os
from collections.abc import Mapping
from pathlib import Path


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "placement-bot"


def data_dir() -> Path:
    """The folder of the database and the caches."""
    return Path(os.environ.get("PLACEMENT_DATA_DIR") or user_cache()).absolute()


def write_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Write files, given by their relative paths, below a folder."""
    for folder in {path.rpartition("/")[0] for path in files}:
        (root / folder).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        with open(f"{root}/{path}", "wb") as file:
            file.write(data)
