"""The files that a merge would give, worked out without writing to the repository."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bot.git.repository import Repository
from bot.git.tree import LINK, SUBMODULE, Tree


class Merge(NamedTuple):
    tree: Tree
    renamed: Mapping[str, str]  # head's path of each edited file that the base branch has moved, by its new path


def merge(repository: Repository, fork: Tree, tip: Tree, head: Tree) -> Merge:
    """`head` merged into `tip`, given their merge base. A file that is in conflict is taken from head."""
    if fork.sha == tip.sha:
        return Merge(head, {})
    ours, theirs = _edited(fork, head), _edited(fork, tip)
    both = ours & theirs
    moved_by_tip = _renames(repository, fork, tip) if both - tip.files.keys() else {}
    moved_by_head = _renames(repository, fork, head) if both - head.files.keys() else {}
    moved_by_tip = {old: new for old, new in moved_by_tip.items() if old in both and old in head.files}
    contents = {}
    for path in both:
        at_head, at_tip = moved_by_head.get(path, path), moved_by_tip.get(path, path)
        if _is_file(head, at_head) and _is_file(tip, at_tip):
            own, original = head.read(at_head), fork.read(path) if _is_file(fork, path) else b""
            merged = merge_file(own, original, tip.read(at_tip))
            contents[moved_by_tip.get(path, at_head)] = own if merged is None else merged
    tree = head.with_entries({path: tip.files.get(path) for path in (theirs - ours) | moved_by_tip.keys()})
    return Merge(tree.patched(contents), {new: old for old, new in moved_by_tip.items()})


def merge_file(ours: bytes, original: bytes, theirs: bytes) -> bytes | None:
    """The content with the edits of both sides, or None if they conflict."""
    if original in (ours, theirs) or ours == theirs:
        return theirs if ours == original else ours
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("ours", ours), ("original", original), ("theirs", theirs)):
            Path(folder, name).write_bytes(content)
        command = ["git", "merge-file", "--stdout", "ours", "original", "theirs"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return None if done.returncode else done.stdout


def _edited(before: Tree, after: Tree) -> set[str]:
    return {path for path, _ in before.files.items() ^ after.files.items()}


def _is_file(tree: Tree, path: str) -> bool:
    return not tree.files.get(path, LINK).startswith((LINK, SUBMODULE))


def _renames(repository: Repository, before: Tree, after: Tree) -> dict[str, str]:
    """The new path of each file that git takes to be renamed."""
    flags = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
    words = repository.git("diff-tree", *flags, before.sha, after.sha, "--", ":/").split("\0")
    return dict(zip(words[1::3], words[2::3], strict=True))
