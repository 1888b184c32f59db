"""Apply every verified patch to a copy of the working tree."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from bot.model.options import Options
from bot.model.review import Finding, Fix, Review
from bot.review.patches import as_fix
from bot.review.revisions import Revisions
from bot.review.run import review_of
from bot.review.scope import Scope
from bot.support.errors import UserError

_ROUNDS = 50


class Repair(NamedTuple):
    root: Path
    fix: Fix  # all patches as one
    fixed: list[Finding]
    left: Review


def repair(repo: Path, ids: Collection[str], options: Options) -> Repair:
    """All verified patches as one. Where two share a file, the second is made and verified on top of the first."""
    start = Revisions.of_one(repo, None, options)
    if start.repository.work_tree is None:
        raise UserError(f"{repo}: a bare repository has no working tree to fix")
    contents: dict[str, bytes] = {}
    fixed: list[Finding] = []
    review = first = review_of(Scope(start))
    if unknown := set(ids) - {each.id for each in first.findings}:
        raise UserError(f'no finding has the id "{min(unknown)}"; `placement-bot audit` lists them')
    for _ in range(_ROUNDS):
        chosen: dict[str, bytes] = {}
        for finding in review.findings:
            patch = dict(finding.fix.contents) if finding.fix and (not ids or finding.id in ids) else {}
            if patch and all(chosen.get(path, data) == data for path, data in patch.items()):
                chosen |= patch
                fixed.append(finding)
        if not chosen:
            break
        contents |= chosen
        review = review_of(Scope(start._replace(head=start.head.patched(contents))))
    return Repair(start.repository.work_tree, as_fix(start.head, contents), fixed, review)
