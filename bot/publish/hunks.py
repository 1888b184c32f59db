"""The lines that a pull request's diff shows at head."""

import re
from collections.abc import Collection
from pathlib import Path

from bot.publish.git import git

Hunks = dict[str, list[range]]

_DIFF = ("diff", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative")


async def hunks_of(clone: Path, base: str, head: str, paths: Collection[str]) -> Hunks:
    words = iter((await git(clone, *_DIFF, "--name-status", "-z", base, head)).split("\0")[:-1])
    hunks: Hunks = {}
    for status in words:
        names = [next(words) for _ in range(2 if status[0] in "RC" else 1)]
        if names[-1] in paths:
            specs = [f":(top,literal){name}" for name in names]
            patch = await git(clone, *_DIFF, "--unified=3", "--inter-hunk-context=0", base, head, "--", *specs)
            spans = re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*) @@", patch)
            hunks[names[-1]] = [range(int(start), int(start) + int(size or 1)) for start, size in spans]
    return hunks


def is_shown(hunks: Hunks, path: str, first: int, last: int) -> bool:
    return any(first in hunk and last in hunk for hunk in hunks.get(path, ()))
