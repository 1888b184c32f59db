"""New file contents as a diff for `git apply`, and as hunks for a suggestion."""

import base64
import hashlib
import re
import string
import zlib
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff

from bot.git import Tree
from bot.model.facts import Patch
from bot.model.review import Fix, Hunk


def as_fix(tree: Tree, patch: Patch) -> Fix:
    diff: list[str] = []
    hunks: list[Hunk] = []
    for path, data in sorted(patch.items()):
        exists = tree.exists(path)
        before = tree.read(path) if exists else b""
        old, new = _lines(before), _lines(data)
        if old != new:
            lines = list(unified_diff(old, new, f"a/{path}" if exists else "/dev/null", f"b/{path}"))
            diff += [f"diff --git a/{path} b/{path}\n", *([] if exists else ["new file mode 100644\n"])]
            diff += _binary_diff(before, data) if "\N{REPLACEMENT CHARACTER}" in "".join(lines) else lines
            hunks += _hunks(path, old, new)
    text = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in diff)
    return Fix(patch=text, hunks=tuple(hunks), contents=tuple(sorted(patch.items())))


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
    """The lines as git sees them: only a line feed ends one, and a byte order mark is part of the first."""
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode(errors="replace"))


def _hunks(path: str, old: list[str], new: list[str]) -> Iterator[Hunk]:
    for tag, first, end, start, stop in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "insert" and old:
            # A suggestion replaces lines, so it takes a neighbour along.
            first, start, end, stop = (first - 1, start - 1, end, stop) if first else (first, start, end + 1, stop + 1)
        if tag != "equal":
            yield Hunk(path, first + 1, end, "".join(new[start:stop]).replace("\r\n", "\n").removesuffix("\n"))
