"""Changed manifests that no rendered source includes. They are checked for what needs no context."""

from collections.abc import Iterable

from bot.model.review import Change, Finding
from bot.render.manifests.files import MANIFESTS
from bot.review.fix.budget import PatchBudget
from bot.review.judge.changes import changes_of
from bot.review.judge.examine import examine_pair
from bot.review.judge.findings import findings_of
from bot.review.judge.unread import is_patch
from bot.review.select.pairing import Pair
from bot.review.select.scope import Scope
from bot.rules import all_rules
from bot.sources.manifests import LooseManifest

_WITHOUT_CONTEXT = ("invalid-constraint", "deprecated-label")


def judge_loose(scope: Scope, files: Iterable[str]) -> tuple[list[Finding], list[Change]]:
    sides, policy, findings, changes = scope.sides, scope.revisions.policy, list[Finding](), list[Change]()
    policy = policy._replace(rules={**policy.rules, **dict.fromkeys(all_rules().keys() - set(_WITHOUT_CONTEXT))})
    for file in files:
        if sides.base and file.endswith(MANIFESTS) and not is_patch(sides.head.context, file):
            before = LooseManifest(sides.base.context, file) if sides.base.context.tree.exists(file) else None
            pair = Pair(before, LooseManifest(sides.head.context, file), (file,), touched=True)
            comparison = examine_pair(pair, sides, policy)
            findings += findings_of(comparison, PatchBudget((), ids=()))
            changes += changes_of(comparison)
    return findings, changes
