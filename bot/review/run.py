"""The steps of a review, in order. Each takes frozen values and returns new ones."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from bot.git.tree import join
from bot.model.review import Change, Finding, Location, Review, Status
from bot.review.fix.budget import PatchBudget
from bot.review.judge.changes import changes_of
from bot.review.judge.compare import compare
from bot.review.judge.examine import examine_pair
from bot.review.judge.findings import finding_of, findings_of, is_reported
from bot.review.judge.gaps import Seen, gaps_of_all, seen_of
from bot.review.judge.ids import fingerprint, with_final_ids
from bot.review.judge.loose import judge_loose
from bot.review.judge.rules import check_clusters
from bot.review.on_branch import on_branch
from bot.review.select.pairing import Pair
from bot.review.select.revisions import Revisions
from bot.review.select.scope import Scope, select
from bot.review.state.clusters import with_cluster_state
from bot.schedulers import SCHEDULERS
from bot.support import limits


def review_of(
    revisions: Revisions, patches_for: Collection[str] | None = None, patches: float = limits.PATCHES
) -> Review:
    """`patches_for` are the only findings to patch, and `patches` is the most lines to patch."""
    scope = select(revisions)
    scope = with_cluster_state(scope)
    review = judge(scope, patches_for, patches)
    return review._replace(findings=tuple(on_branch(each, revisions) for each in review.findings))


def judge(scope: Scope, patches_for: Collection[str] | None = None, patches: float = limits.PATCHES) -> Review:
    """The review of the scope's sources, against clusters that have their state."""
    revisions, clusters = scope.revisions, scope.sides.head.clusters
    budget = PatchBudget((pair.lineage for pair in scope.pairs), patches_for, patches)
    judged = scope.for_each_pair(lambda pair: _judge_source(pair, scope, budget))
    gaps = gaps_of_all(scope, [source.seen for source in judged])
    loose_findings, loose_changes = judge_loose(scope, gaps.loose)
    findings = [*_cluster_findings(scope), *(each for source in judged for each in source.findings), *loose_findings]
    findings = with_final_ids(findings, revisions.policy, is_audit=revisions.base is None)
    empty = revisions.empty_review()
    return empty._replace(
        findings=tuple(sorted(findings, key=_gravest_first)),
        changes=(*(each for source in judged for each in source.changes), *loose_changes),
        skipped=gaps.skipped,
        undeployed=gaps.undeployed,
        notices=(*empty.notices, *gaps.notices, *budget.notices()),
        sources=tuple(pair.source.name for pair in scope.pairs if pair.source.variants()),
        inputs=tuple(sorted({*empty.inputs, *_inputs(scope)})),
        not_in_inventory={each.name: SCHEDULERS[each.scheduler].not_in_inventory(each) for each in clusters},
    )


class _Judged(NamedTuple):
    findings: list[Finding]
    changes: list[Change]
    seen: Seen


def _judge_source(pair: Pair, scope: Scope, budget: PatchBudget) -> _Judged:
    try:
        comparison = examine_pair(pair, scope.sides, scope.revisions.policy)
        findings = findings_of(comparison, budget)
    finally:
        budget.finish(pair.lineage)
    seen = seen_of(pair.after, comparison.head, scope.revisions.changed)
    # Without base's render, old faults look new.
    seen.skipped.extend(skip for facts in comparison.base.variants for skip in facts.skipped if skip.host_down)
    return _Judged(findings, changes_of(comparison), seen)


def _cluster_findings(scope: Scope) -> Iterator[Finding]:
    policy, sides = scope.revisions.policy, scope.sides
    before, after = (check_clusters(side.clusters if side else (), policy) for side in (sides.base, sides.head))
    for merged, status in compare(before, after):
        where = merged.lead.fault.where
        location = where if isinstance(where, Location) else None
        source = location.path if location else policy.path
        if is_reported(merged, source, policy):
            yield finding_of(merged, status, source, fingerprint("", source, merged.key), policy, location)


def _inputs(scope: Scope) -> Iterator[str]:
    """The files that were read, and the places where a new file would be."""
    if scope.reads_all:
        yield "**"
    if scope.pairs:
        yield from (path for each in scope.revisions.head_config.clusters for path in each.nodes + each.pools)
        yield from (path for each in scope.sides.head.clusters for path in each.files)
    sources = [*scope.unchanged, *(pair.source for pair in scope.pairs if pair.touched)]
    for file in {file for each in sources for variant in each.variants() for file in each.files_read(variant)}:
        yield from (file, join(file, "../**" if file.endswith("Chart.yaml") else "../*"))


def _gravest_first(finding: Finding) -> tuple[Any, ...]:
    return list(Status).index(finding.status), -finding.severity, finding.source, finding.location or (), finding.rule
