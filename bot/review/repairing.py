"""Put verified patches together, for `placement-bot fix` and `/placement fix`."""

import math
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from bot.git import Repository, Tree
from bot.model.options import Options
from bot.model.review import Finding, Fix, Review
from bot.review.patches import as_fix, combined
from bot.review.revisions import Revisions
from bot.review.run import review_of
from bot.review.scope import Scope
from bot.support import aliases
from bot.support.errors import UserError

_ROUNDS = 50


class Repair(NamedTuple):
    """The patches for a working tree, the findings that they are for, and the review that is left."""

    root: Path
    fix: Fix  # all patches as one
    fixed: list[Finding]
    left: Review


@aliases.one_budget()
def repair(repo: Path, ids: Collection[str], options: Options) -> Repair:
    """All verified patches for the working tree as one. A patch can make room for another, so this goes in rounds."""
    start = Revisions.of_one(repo, None, options)
    if start.repository.work_tree is None:
        raise UserError(f"{repo}: a bare repository has no working tree to fix")
    tree, contents, fixed = start.head, dict[str, bytes](), dict[str, Finding]()
    review = review_of(Scope(start), patches_for=ids or None, patches=math.inf)
    if unknown := set(ids) - {each.id for each in review.findings}:
        raise UserError(f'no finding has the id "{min(unknown)}"; `placement-bot audit` lists them')
    for _ in range(_ROUNDS):
        if not (files := _patched(tree, review.findings)):
            break
        fixed |= {each.id: each for each in review.findings if each.fix and each.fix.contents}
        contents |= files
        tree = start.head.patched(contents)
        review = review_of(Scope(start._replace(head=tree)), patches_for=ids or None, patches=math.inf)
    return Repair(start.repository.work_tree, as_fix(start.head, contents), list(fixed.values()), review)


def patched_files(repository: Repository, revision: str, findings: Iterable[Finding]) -> dict[str, bytes]:
    """The new content of each file that the patches of those findings change. They are of a review of that revision."""
    return _patched(repository.tree(revision), findings)


def _patched(tree: Tree, findings: Iterable[Finding]) -> dict[str, bytes]:
    return combined(tree, map(dict, dict.fromkeys(each.fix.contents for each in findings if each.fix)))
