"""The files that a job may read: those of the repository, from the job's folder or else from the root."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bot.git import Tree
from bot.git.tree import glob_matches, join
from bot.placement.pod.constraints import UNKNOWN
from bot.render.manifests.files import is_encrypted
from bot.support import limits
from bot.support.errors import FileError

_BRACES = re.compile(r"\{([^{}]*)\}")
_ALTERNATIVES = 100


class Files:
    """`read` gives None for all that is no file of the repository, and `below` lists a folder at any depth."""

    def __init__(self, folder: str, read: Callable[[str], bytes | None], below: Callable[[str], Iterable[str]]) -> None:
        self._folders, self._read, self._below = dict.fromkeys([folder, ""]), read, below
        self.used: dict[str, None] = {}  # the repository paths that were read or listed

    @staticmethod
    def in_tree(tree: Tree, job: str) -> "Files":
        def below(folder: str) -> list[str]:
            return [name for name, real in tree.under(folder).items() if real]

        return Files(join(job, ".."), lambda path: tree.read(path) if tree.exists(path) else None, below)

    @staticmethod
    def on_disk(job: Path) -> "Files":
        """The current directory stands for the repository, or the job's folder if that lies outside it."""
        folder, here = job.absolute().parent.resolve(), Path.cwd().resolve()
        root = here if folder.is_relative_to(here) else folder

        def is_inside(path: Path) -> bool:
            try:
                return path.resolve().is_relative_to(root) and path.exists()
            except (OSError, RuntimeError, ValueError):  # a loop of links, or no path at all
                return False

        def read(path: str) -> bytes | None:
            if not (is_inside(file := root / path) and file.is_file()):
                return None
            if file.stat().st_size > limits.FILE_BYTES:
                raise FileError(path, None, f"larger than the limit of {limits.FILE_BYTES // limits.MIB} MiB")
            return file.read_bytes()

        def below(path: str) -> list[str]:
            found = (root / path).rglob("*") if is_inside(root / path) else ()
            return [each.relative_to(root / path).as_posix() for each in found if is_inside(each) and each.is_file()]

        return Files(join(folder.relative_to(root).as_posix(), ""), read, below)

    def read(self, written: str) -> bytes | None:
        """The content of the file that the job calls so."""
        for path in self._paths(written):
            if (data := self._read(path)) is not None:
                self.used[path] = None
                return UNKNOWN.encode() if is_encrypted(data) else data
        return None

    def matching(self, written: str, pattern: str) -> list[str]:
        """The names in a folder that match a pattern of `fileset`."""
        patterns = [pattern]
        while len(patterns) < _ALTERNATIVES and (first := _BRACES.search(patterns[0])):
            whole = patterns.pop(0)
            patterns += [whole[: first.start()] + each + whole[first.end() :] for each in first[1].split(",")]
        for folder in self._paths(written):
            if names := [name for name in self._below(folder) if any(glob_matches(each, name) for each in patterns)]:
                self.used |= dict.fromkeys(join(folder, name) for name in names)
                return sorted(names)
        return []

    def _paths(self, written: str) -> Iterator[str]:
        paths = (join(folder, written) for folder in self._folders if not written.startswith("~"))
        return (each for each in paths if not each.startswith("/") and each.partition("/")[0] != "..")
