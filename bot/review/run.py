"""Examine the chosen sources, and put their findings, changes and gaps together as one Review."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from bot.model.review import Change, Finding, Location, Review, Skip, Status, Values
from bot.review import coverage
from bot.review.changes import changes_of
from bot.review.cluster_state import with_cluster_state
from bot.review.compare import compare
from bot.review.examine import Comparison, examine_pair
from bot.review.findings import finding_of, findings_of, is_reported
from bot.review.fix.budget import PatchBudget
from bot.review.gaps import gaps_of
from bot.review.head_start import Started
from bot.review.ids import fingerprint, with_final_ids
from bot.review.observing import observe_pair
from bot.review.pairing import Pair
from bot.review.run_rules import check_clusters
from bot.review.scope import Scope
from bot.rules import all_rules
from bot.support import limits, parallel

T = TypeVar("T")

_NO_SOURCE = (
    "No Helm chart, overlay, Flux or Argo CD object, helmfile, manifest or job file was found, so nothing was checked."
)


def examine_each(
    scope: Scope,
    pairs: Sequence[Pair],
    use: Callable[[Comparison], T],
    budget: PatchBudget | None = None,
    started: Started | None = None,
) -> list[T]:
    """The result of `use` for the comparison of each pair."""
    sides, policy = scope.sides, scope.revisions.policy
    if started:
        all_rules()  # they load while Helm runs

    def examined(pair: Pair) -> T:
        try:
            task = started and started.get(pair.lineage)
            observed = task.result() if task else observe_pair(pair, sides, policy)
            return use(examine_pair(pair, observed, sides, policy))
        finally:
            if budget:
                budget.finish(pair.lineage)

    return for_each(scope, pairs, examined)


def for_each(scope: Scope, pairs: Sequence[Pair], work: Callable[[Pair], T]) -> list[T]:
    """The result of `work` for each pair. Its renders are then dropped, so that memory stays flat."""
    progress, lock, done = scope.revisions.options.progress, threading.Lock(), []

    def one(pair: Pair) -> T:
        result = work(pair)
        for source in filter(None, (pair.before, pair.after)):
            source.drop_caches()
        with lock:
            done.append(pair.source.name)
            if progress:
                progress(len(done), len(pairs), done[-1])
        return result

    return parallel.each(one, pairs)


def review_of(
    scope: Scope,
    pairs: Sequence[Pair] | None = None,
    patches_for: Collection[str] | None = None,
    patches: float = limits.PATCHES,
    started: Started | None = None,
) -> Review:
    """The review of those sources; by default, of those that the change reaches."""
    return review_with_state(
        scope, with_cluster_state(scope, scope.pairs() if pairs is None else pairs), patches_for, patches, started
    )


def review_with_state(
    scope: Scope,
    pairs: Sequence[Pair],
    patches_for: Collection[str] | None,
    patches: float = 0,
    started: Started | None = None,
) -> Review:
    """The review of those sources, against clusters that have their state."""
    files = coverage.candidates(scope)
    budget = PatchBudget((pair.lineage for pair in pairs), patches_for, patches)
    results = examine_each(scope, pairs, partial(_conclusions, scope, budget), budget, started)
    unread = unread_files(scope, files, (each.files_read for each in results))
    findings = [*_cluster_findings(scope), *(each for result in results for each in result.findings)]
    notices = coverage_notices(scope, (each.without_inventory for each in results))
    empty, is_audit = scope.revisions.empty_review(), scope.revisions.base is None
    return empty._replace(
        findings=tuple(sorted(with_final_ids(findings, scope.revisions.policy, is_audit), key=_gravest_first)),
        changes=tuple(each for result in results for each in result.changes),
        skipped=distinct_skips(
            [*(each for result in results for each in (*scope.sides.skipped, *result.gaps)), *unread.skipped]
        ),
        undeployed=unread.undeployed,
        notices=(*empty.notices, *scope.sides.notices, *notices, *budget.notices()),
        sources=tuple(pair.source.name for pair in pairs if pair.source.variants()),
        inputs=tuple(
            sorted({*empty.inputs, *_inventory_files(scope), *(one for each in results for one in each.files_read)})
        ),
    )


def _inventory_files(scope: Scope) -> Iterator[str]:
    yield from (path for each in scope.revisions.head_config.clusters for path in each.nodes + each.pools)
    yield from (path for each in scope.sides.head.clusters for path in each.files)


def unread_files(scope: Scope, files: Collection[str], read_by_each: Iterable[set[str]]) -> coverage.Unread:
    """Why each of those files that no source read went unreviewed."""
    read = set[str]().union(*read_by_each, *map(coverage.files_read, scope.unchanged if files else ()))
    if read.issuperset(files):
        return coverage.Unread()
    from bot.review.unread import unread  # it knows Kustomize and Flux, which a chart's review can do without

    return unread(scope.sides.head.context, (file for file in files if file not in read))


def coverage_notices(scope: Scope, unmatched_by_each: Iterable[set[str | None]]) -> Iterable[str]:
    """What to say where there is no source, or where sources run on clusters that have no inventory."""
    if not scope.has_sources:
        return [_NO_SOURCE]
    return coverage.without_inventory(set[str | None]().union(*unmatched_by_each), bool(scope.sides.head.clusters))


def review_with_values(scope: Scope, values: Values) -> Review:
    """The review of head with those values against head without them."""
    pairs = [pair for pair in scope.pairs() or scope.pairs(everything=True) if pair.after]
    scope.sides = scope.sides._replace(base=scope.sides.head, head=scope.sides.head._replace(values=values))
    review = review_of(scope, [pair._replace(before=pair.after, touched=True) for pair in pairs])
    return review._replace(base=scope.revisions.head.sha)


class _Conclusions(NamedTuple):
    findings: list[Finding]
    changes: list[Change]
    gaps: list[Skip]
    files_read: set[str]
    without_inventory: set[str | None]  # the clusters that its workloads run on and that have no inventory


def _conclusions(scope: Scope, budget: PatchBudget, comparison: Comparison) -> _Conclusions:
    source = comparison.pair.after
    deployed = comparison.head.variants if source and not source.is_portable() else ()
    return _Conclusions(
        findings_of(comparison, budget),
        changes_of(comparison),
        list(gaps_of(comparison.head, scope.revisions.changed)),
        coverage.files_read(source),
        {facts.variant.cluster for facts in deployed if facts.workloads and not facts.clusters},
    )


def _cluster_findings(scope: Scope) -> Iterator[Finding]:
    policy, sides = scope.revisions.policy, scope.sides
    before, after = (check_clusters(side.clusters if side else (), policy) for side in (sides.base, sides.head))
    for merged, status in compare(before, after):
        where = merged.lead.fault.where
        location = where if isinstance(where, Location) else None
        source = location.path if location else policy.path
        if is_reported(merged, source, policy):
            yield finding_of(merged, status, source, fingerprint("", source, merged.key), policy, location)


def _gravest_first(finding: Finding) -> tuple[Any, ...]:
    return list(Status).index(finding.status), -finding.severity, finding.source, finding.location or (), finding.rule


def distinct_skips(skips: Iterable[Skip]) -> tuple[Skip, ...]:
    """Each skip once. It counts as unchecked if it does so in any variant."""
    found: dict[tuple[str, str], Skip] = {}
    for skip in skips:
        if skip.unchecked or (skip.source, skip.reason) not in found:
            found[skip.source, skip.reason] = skip
    return tuple(found.values())
