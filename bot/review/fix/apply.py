"""Put verified patches together, for `placement-bot fix` and `/placement fix`."""

import math
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from bot.git import Repository, Tree
from bot.model.options import Options
from bot.model.review import Finding, Fix, Review
from bot.review.fix.diff import as_fix, combined, with_line_ends_of
from bot.review.run import review_of
from bot.review.select.revisions import Revisions
from bot.support import aliases
from bot.support.atomic import replace_all
from bot.support.errors import FileError, UserError

_ROUNDS = 50


class Repair(NamedTuple):
    """The patches for a working tree, the findings that they are for, and the review that is left."""

    fix: Fix  # all patches as one
    fixed: list[Finding]
    left: Review
    absent: list[str]  # the files outside a sparse checkout, whose patches were left out


@aliases.one_budget()
def repair(repo: Path, ids: Collection[str], options: Options, dry_run: bool = False) -> Repair:
    """Apply all verified patches to the working tree. A patch can make room for another, so this goes in rounds."""
    start = Revisions.of_one(repo, None, options)
    if (root := start.repository.work_tree) is None:
        raise UserError(f"{repo}: a bare repository has no working tree to fix")
    tree, contents, fixed, absent = start.head, dict[str, bytes](), dict[str, Finding](), set[str]()
    review = review_of(start, patches_for=ids or None, patches=math.inf)
    if unknown := set(ids) - {each.id for each in review.findings}:
        raise UserError(f'no finding has the id "{min(unknown)}"; `placement-bot audit` lists them')
    # A report shows one patch below the ids of all findings with one line or cause.
    bare = [each for each in review.findings if each.id in ids and not (each.fix and each.fix.patch)]
    shared = {key for each in bare for key in (each.location, each.cause) if key}
    if others := {each.id for each in review.findings if shared & {each.location, each.cause}} - set(ids):
        ids = {*ids, *others}
        review = review_of(start, patches_for=ids, patches=math.inf)
    for _ in range(_ROUNDS):
        patches = [(each, dict(each.fix.contents)) for each in review.findings if each.fix and each.fix.contents]
        absent |= {path for _, patch in patches for path in patch if not _is_checked_out(root, start.head, path)}
        findings = [each for each, patch in patches if absent.isdisjoint(patch)]
        if not (files := _patched(tree, findings)):
            break
        fixed |= {each.id: each for each in findings}
        contents |= files
        tree = start.head.patched(contents)
        review = review_of(start._replace(head=tree), patches_for=ids or None, patches=math.inf)
    if ignored := start.repository.ignored([path for path in contents if path not in start.head.files]):
        raise FileError(ignored[0], None, "git ignores it, so no review would see its patch; no file was changed")
    on_disk = {root / path: _for_disk(root, start.head, path, data) for path, data in contents.items()}
    if not dry_run:
        replace_all(on_disk)
    return Repair(as_fix(start.head, contents), list(fixed.values()), review, sorted(absent))


def _is_checked_out(root: Path, tree: Tree, path: str) -> bool:
    return os.path.lexists(root / path) if path in tree.files else (root / path).parent.is_dir()


def _for_disk(root: Path, reviewed: Tree, path: str, patched: bytes) -> bytes:
    """The patched content with the line ends that the file has on disk. Raises FileError if it was not reviewed."""
    file = root / path
    if path not in reviewed.files and not os.path.lexists(file):
        return patched
    if path in reviewed.files and file.is_file() and file.resolve() == file:
        data = with_line_ends_of(file.read_bytes(), reviewed.read(path), patched)
        if data is not None:
            return data
    cause = "it was saved meanwhile, or has edits that git is told to overlook (skip-worktree, assume-unchanged)"
    raise FileError(path, None, f"not the file that was reviewed: {cause}; no file was changed")


def patched_files(repository: Repository, revision: str, findings: Iterable[Finding]) -> dict[str, bytes]:
    """The new content of each file that the patches of those findings change. They are of a review of that revision."""
    return _patched(repository.tree(revision), findings)


def _patched(tree: Tree, findings: Iterable[Finding]) -> dict[str, bytes]:
    return combined(tree, map(dict, dict.fromkeys(each.fix.contents for each in findings if each.fix)))
