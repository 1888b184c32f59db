"""Examine the chosen sources, and put their findings, changes and gaps together as one Review."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from bot.model.review import Change, Finding, Location, Review, Skip, Status, Values
from bot.review.changes import changes_of
from bot.review.compare import compare
from bot.review.examine import Comparison, examine_pair
from bot.review.findings import finding_of, findings_of, is_reported
from bot.review.gaps import gaps_of
from bot.review.pairing import Pair
from bot.review.run_rules import check_clusters
from bot.review.scope import Scope
from bot.support import parallel

T = TypeVar("T")

_NO_SOURCE = "No Helm chart, Kustomize overlay, Flux release or Argo CD application was found, so nothing was checked."


def examine_each(scope: Scope, pairs: Sequence[Pair], use: Callable[[Comparison], T]) -> list[T]:
    """The result of `use` for each pair. Its renders are then dropped, so that memory stays flat."""
    progress, lock, done = scope.revisions.options.progress, threading.Lock(), []

    def one(pair: Pair) -> T:
        result = use(examine_pair(pair, scope.sides, scope.revisions.policy))
        for source in filter(None, (pair.before, pair.after)):
            source.drop_caches()
        with lock:
            done.append(pair.source.name)
            if progress:
                progress(len(done), len(pairs), done[-1])
        return result

    return parallel.each(one, pairs)


def review_of(scope: Scope, pairs: Sequence[Pair] | None = None) -> Review:
    """The review of those sources; by default, of those that the change reaches."""
    pairs = scope.pairs() if pairs is None else pairs
    results = examine_each(scope, pairs, partial(_conclusions, scope))
    findings = [*_cluster_findings(scope), *(each for found, _, _ in results for each in found)]
    empty = scope.revisions.empty_review()
    return empty._replace(
        findings=tuple(sorted(findings, key=_gravest_first)),
        changes=tuple(each for _, changes, _ in results for each in changes),
        skipped=_distinct(each for _, _, skips in results for each in (*scope.sides.skipped, *skips)),
        notices=(*empty.notices, *scope.sides.notices, *([] if scope.has_sources else [_NO_SOURCE])),
        sources=tuple(pair.source.name for pair in pairs if pair.source.variants()),
    )


def review_with_values(scope: Scope, values: Values) -> Review:
    """The review of head with those values against head without them."""
    pairs = [pair for pair in scope.pairs() or scope.pairs(everything=True) if pair.after]
    scope.sides = replace(scope.sides, base=scope.sides.head, head=replace(scope.sides.head, values=values))
    review = review_of(scope, [pair._replace(before=pair.after, touched=True) for pair in pairs])
    return review._replace(base=scope.revisions.head.sha)


def _conclusions(scope: Scope, comparison: Comparison) -> tuple[list[Finding], list[Change], list[Skip]]:
    return findings_of(comparison), changes_of(comparison), list(gaps_of(comparison.head, scope.revisions.changed))


def _cluster_findings(scope: Scope) -> Iterator[Finding]:
    policy, sides = scope.revisions.policy, scope.sides
    before, after = (check_clusters(side.clusters if side else (), policy) for side in (sides.base, sides.head))
    for merged, status in compare(before, after):
        where = merged.lead.fault.where
        location = where if isinstance(where, Location) else None
        source = location.path if location else policy.path
        if is_reported(merged, source, "", policy):
            yield finding_of(merged, status, source, "", policy, location)


def _gravest_first(finding: Finding) -> tuple[Any, ...]:
    return list(Status).index(finding.status), -finding.severity, finding.source, finding.location or (), finding.rule


def _distinct(skips: Iterable[Skip]) -> tuple[Skip, ...]:
    """Each skip once. It counts as unchecked if it does so in any variant."""
    found: dict[tuple[str, str], bool] = {}
    for source, reason, unchecked in skips:
        found[source, reason] = unchecked or found.get((source, reason), False)
    return tuple(Skip(*key, unchecked) for key, unchecked in found.items())
