"""The files of one revision. Links resolve inside it and nowhere else."""

import hashlib
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from bot.support import limits
from bot.support.errors import FileError

FILE, LINK, SUBMODULE = "100644", "120000", "160000"
_EMPTY = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"  # the id of the empty blob
_UNUSUAL_STEP = re.compile(r"/\.{0,2}/")
_HOPS = 40


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()


@lru_cache(maxsize=4096)
def join(directory: str, path: str) -> str:
    """A normalised repository path; the root is the empty string. It starts with `..` or `/` if it leaves."""
    joined = posixpath.normpath(posixpath.join(directory, path))
    return "" if joined == "." else joined


def is_within(path: str, directory: str) -> bool:
    return not directory or path == directory or path.startswith(directory + "/")


def glob_matches(pattern: str, path: str) -> bool:
    """`*`, `?` and `[]` stay within a folder; `**` crosses folders."""
    names = path.split("/")
    reached = {0}
    for part in join("", pattern).split("/"):
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {index + 1 for index in reached if index < len(names) and fnmatchcase(names[index], part)}
    return len(names) in reached


def is_under(patterns: Iterable[str], path: str) -> bool:
    """Whether a path lies in one of a cluster's `paths`."""
    return any(glob_matches(join(pattern, "**"), path) for pattern in patterns)


class Changed(frozenset[str]):
    """The paths that differ between two revisions."""

    @cached_property
    def _folders(self) -> set[str]:
        return {path[:end] for path in self for end, letter in enumerate("/" + path, -1) if letter == "/" and end > 0}

    def touches(self, path: str) -> bool:
        """Whether that file, or anything in that folder, changed."""
        return path in self or path in self._folders or (not path and bool(self))

    def through(self, references: Iterable[tuple[str, str]]) -> "Changed":
        """These paths, and those that refer to one, however indirectly. A reference is a (path, target) pair."""
        changed, waiting = self, list(references)
        while reached := {path for path, target in waiting if path not in changed and changed.touches(target)}:
            changed = Changed(changed | reached)
        return changed


class Tree:
    def __init__(
        self,
        sha: str,
        files: Mapping[str, str],
        read_blobs: Callable[[Sequence[str]], Sequence[bytes | None]],
        loose: Mapping[str, bytes | None] | None = None,
    ) -> None:
        self.sha = sha
        self.files = files  # path → "mode blob-id"
        self._read_blobs = read_blobs
        self._loose = loose or {}  # contents that git does not have, by path; None is over the size limit

    def exists(self, path: str) -> bool:
        return self.resolve(path) in self.files

    def is_empty(self, path: str) -> bool:
        return self.files.get(path, "").endswith(_EMPTY)

    def read(self, path: str) -> bytes:
        real = self.resolve(path)
        if real is None or real not in self.files:
            raise FileError(path, None, "it leads out of the repository" if real is None else "no such file")
        return self.read_many([real])[0]

    def read_many(self, paths: Sequence[str]) -> list[bytes]:
        """The stored bytes of paths in `files`, in one exchange with git. A link gives its target's name."""
        stored = [path for path in paths if path not in self._loose]
        found = dict(zip(stored, self._read_blobs([self.files[path][7:] for path in stored]), strict=True))
        result = []
        for path in paths:
            data = self._loose.get(path, found.get(path))
            if data is None:
                raise FileError(path, None, f"larger than the limit of {limits.FILE_BYTES // limits.MIB} MiB")
            result.append(data)
        return result

    def patched(self, patch: Mapping[str, bytes]) -> "Tree":
        entries = {path: f"{FILE} {blob_id(data)}" for path, data in patch.items()}
        return Tree(self.sha, {**self.files, **entries}, self._read_blobs, {**self._loose, **patch})

    def with_entries(self, entries: Mapping[str, str | None]) -> "Tree":
        """The tree with other entries of `files` at those paths. None removes a file."""
        files = {path: entry for path, entry in {**self.files, **entries}.items() if entry}
        loose = {path: data for path, data in self._loose.items() if path not in entries}
        return Tree(self.sha, files, self._read_blobs, loose)

    def glob(self, pattern: str) -> list[str]:
        if not re.search(r"[*?\[]", pattern):
            return [join("", pattern)] if self.exists(pattern) else []
        return [path for path in self._sorted if glob_matches(pattern, path)]

    def under(self, directory: str) -> dict[str, str | None]:
        """Each file of a folder by its relative path → its real path, or None for a link that leads nowhere."""
        found: dict[str, str | None] = {}
        start = self.resolve(directory)
        waiting: list[tuple[str, str, tuple[str, ...]]] = [] if start is None else [("", start, (start,))]
        for prefix, folder, trail in waiting:
            for path in self._below(folder):
                name = prefix + path[len(folder) :].lstrip("/")
                real = self.resolve(path) if path in self.links else path
                if real in self.files:
                    found[name] = real
                elif real is None or real in trail or not self._below(real):
                    found[name] = None
                else:
                    waiting.append((name + "/", real, (*trail, real)))
            if len(waiting) > 1 and len(found) + len(waiting) > limits.CHART_FILES:
                raise FileError(directory, None, f"its links lead to more than the limit of {limits.CHART_FILES} files")
        return found

    def resolve(self, path: str) -> str | None:
        """The path with every link followed; None if it leaves the repository or loops."""
        if not self.links and not _UNUSUAL_STEP.search(f"/{path}/"):
            return path
        done: list[str] = []
        todo, hops = path.split("/")[::-1], 0
        if path.startswith("/"):
            return None
        while todo:
            step = todo.pop()
            if step == "..":
                if not done:
                    return None
                done.pop()
            elif step not in ("", "."):
                target = self.links.get("/".join([*done, step]))
                if target is None:
                    done.append(step)
                elif target.startswith("/") or (hops := hops + 1) > _HOPS:
                    return None
                else:
                    todo += target.split("/")[::-1]
        return "/".join(done)

    @cached_property
    def links(self) -> Mapping[str, str]:
        """Each link and its target as written. A submodule counts as a link out of the repository."""
        special = {path: entry for path, entry in self.files.items() if entry.startswith((LINK, SUBMODULE))}
        paths = [path for path, entry in special.items() if entry.startswith(LINK)]
        targets = (data.decode(errors="replace") for data in self.read_many(paths))
        return dict.fromkeys(special, "/") | dict(zip(paths, targets, strict=True))

    @cached_property
    def shape(self) -> int:
        """A key for this process that is equal for trees with the same paths and links, whatever their files hold."""
        return hash((frozenset(self.files), frozenset(self.links.items())))

    def link_references(self) -> Iterator[tuple[str, str]]:
        for path, target in self.links.items():
            yield path, join(posixpath.dirname(path), target)
            if (real := self.resolve(path)) is not None:
                yield path, real

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.files)

    def _below(self, folder: str) -> list[str]:
        if not folder:
            return self._sorted
        # "0" is the character after "/".
        return self._sorted[bisect_left(self._sorted, folder + "/") : bisect_left(self._sorted, folder + "0")]
