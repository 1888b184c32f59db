"""New file contents as a diff for `git apply`, and as hunks for a suggestion."""

import base64
import hashlib
import re
import string
import zlib
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher, unified_diff
from itertools import product

from bot.git import Tree
from bot.model.rendering import Patch
from bot.model.review import Fix, Hunk
from bot.review.fix.versions import version_reminder

Range = tuple[str, int, int]  # a file, and a slice of its lines

_CONTEXT = 3  # the lines that a diff quotes on each side of a change
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")  # only a line feed ends a line, as for git


def as_fix(tree: Tree, patch: Patch) -> Fix:
    diff: list[str] = []
    hunks: list[Hunk] = []
    for path, data in sorted(patch.items()):
        exists = tree.exists(path)
        before = _read(tree, path)
        old, new = _lines(before), _lines(data)
        if old != new:
            lines = list(unified_diff(old, new, f"a/{path}" if exists else "/dev/null", f"b/{path}"))
            diff += [f"diff --git a/{path} b/{path}\n", *([] if exists else ["new file mode 100644\n"])]
            diff += _binary_diff(before, data) if "\N{REPLACEMENT CHARACTER}" in "".join(lines) else lines
            hunks += _hunks(path, old, new)
    text = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in diff)
    return Fix(
        patch=text, hunks=tuple(hunks), contents=tuple(sorted(patch.items())), reminder=version_reminder(tree, patch)
    )


def changed_ranges(tree: Tree, patch: Patch) -> list[Range]:
    """The lines of each file that the patch replaces, or between which it inserts."""
    return [(path, first, end) for path, data in patch.items() for first, end, _ in _edits(_read(tree, path), data)]


def collide(first: Iterable[Range], second: Iterable[Range]) -> bool:
    """True if one patch changes a line that the other's diff quotes, so that git would not apply both."""
    return any(
        path == other and start - _CONTEXT <= last and begin <= end + _CONTEXT
        for (path, start, end), (other, begin, last) in product(first, second)
    )


def combined(tree: Tree, patches: Iterable[Patch]) -> dict[str, bytes]:
    """Apply all those patches to the tree's files. A patch that overlaps an earlier patch is left out whole."""
    edits: dict[str, set[tuple[int, int, bytes]]] = {}
    for patch in patches:
        new = {path: set(_edits(_read(tree, path), data)) - edits.get(path, set()) for path, data in patch.items()}
        pairs = (pair for path in new for pair in product(new[path], edits.get(path, ())))
        if not any(one[0] <= other[1] and other[0] <= one[1] for one, other in pairs):
            edits |= {path: edits.get(path, set()) | each for path, each in new.items() if each}
    files = {}
    for path, each in edits.items():
        lines = _LINE.findall(_read(tree, path))
        for first, end, text in sorted(each, reverse=True):
            lines[first:end] = [text]
        files[path] = b"".join(lines)
    return files


def with_line_ends_of(on_disk: bytes, before: bytes, after: bytes) -> bytes | None:
    """The edit from `before` to `after`, made in a checkout of `before`. None if more than line ends differ there."""
    if on_disk == before:
        return after
    if on_disk.replace(b"\r\n", b"\n") != before.replace(b"\r\n", b"\n"):
        return None
    end = b"\r\n" if 2 * on_disk.count(b"\r\n") > on_disk.count(b"\n") else b"\n"
    lines = _LINE.findall(on_disk)
    for first, last, text in reversed(list(_edits(before, after))):
        lines[first:last] = [text.replace(b"\r\n", b"\n").replace(b"\n", end)]
    return b"".join(lines)


def _read(tree: Tree, path: str) -> bytes:
    return tree.read(path) if tree.exists(path) else b""


def _edits(before: bytes, after: bytes) -> Iterator[tuple[int, int, bytes]]:
    old, new = _LINE.findall(before), _LINE.findall(after)
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return ((first, end, b"".join(new[start:stop])) for tag, first, end, start, stop in opcodes if tag != "equal")


def _binary_diff(old: bytes, new: bytes) -> Iterator[str]:
    """The new content in git's binary form, for a diff whose lines hold a byte that JSON and comments cannot."""
    blobs = (hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest() for data in (old, new))
    yield from (f"index {'..'.join(blobs)}\n", "GIT binary patch\n", f"literal {len(new)}\n")
    packed = zlib.compress(new)
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        length = (string.ascii_uppercase + string.ascii_lowercase)[len(chunk) - 1]
        yield f"{length}{base64.b85encode(chunk, pad=True).decode()}\n"
    yield "\n"


def _lines(data: bytes) -> list[str]:
    """The lines for a diff, in which a byte order mark is part of the first."""
    return [line.decode(errors="replace") for line in _LINE.findall(data)]


def _hunks(path: str, old: list[str], new: list[str]) -> Iterator[Hunk]:
    for tag, first, end, start, stop in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "insert" and old:
            # A suggestion replaces lines, so it takes a neighbour along.
            first, start, end, stop = (first - 1, start - 1, end, stop) if first else (first, start, end + 1, stop + 1)
        if tag != "equal":
            yield Hunk(path, first + 1, end, "".join(new[start:stop]).replace("\r\n", "\n").removesuffix("\n"))
