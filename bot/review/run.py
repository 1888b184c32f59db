"""Compare the chosen sources, and put the results together."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from bot.model.review import Change, Finding, Location, Review, Skip, Status
from bot.review import judging
from bot.review.changes import changes_of, skips_of
from bot.review.comparison import Comparison
from bot.review.fixes import with_fixes
from bot.review.pairing import Pair
from bot.review.scope import Scope
from bot.support import parallel

T = TypeVar("T")

_NO_SOURCE = "No Helm chart, Kustomize overlay, Flux release or Argo CD application was found, so nothing was checked."


def compare(scope: Scope, pairs: Sequence[Pair], use: Callable[[Comparison], T]) -> list[T]:
    """Each pair is rendered, used and let go, so that memory does not grow with their number."""
    progress, lock, done = scope.revisions.options.progress, threading.Lock(), []

    def one(pair: Pair) -> T:
        result = use(Comparison(pair, scope.sides, scope.revisions.policy))
        for source in filter(None, (pair.before, pair.after)):
            source.drop_caches()
        with lock:
            done.append(pair.source.name)
            if progress:
                progress(len(done), len(pairs), done[-1])
        return result

    return parallel.each(one, pairs)


def review_of(scope: Scope, pairs: Sequence[Pair] | None = None) -> Review:
    pairs = scope.pairs() if pairs is None else pairs
    results = compare(scope, pairs, partial(_conclusions, scope))
    findings = [*_cluster_findings(scope), *(each for found, _, _ in results for each in found)]
    empty = scope.revisions.empty_review()
    return empty._replace(
        findings=tuple(sorted(findings, key=_gravest_first)),
        changes=tuple(each for _, changes, _ in results for each in changes),
        skipped=_distinct(each for _, _, skips in results for each in (*scope.sides.skipped, *skips)),
        notices=(*empty.notices, *scope.sides.notices, *([] if scope.has_sources else [_NO_SOURCE])),
        sources=tuple(pair.source.name for pair in pairs if pair.source.variants()),
    )


def _conclusions(scope: Scope, comparison: Comparison) -> tuple[list[Finding], list[Change], list[Skip]]:
    findings = with_fixes(comparison, comparison.findings())
    return findings, changes_of(comparison), list(skips_of(comparison, scope.revisions.changed))


def _cluster_findings(scope: Scope) -> Iterator[Finding]:
    policy, sides = scope.revisions.policy, scope.sides
    before, after = (judging.raised_on(side.clusters if side else (), policy) for side in (sides.base, sides.head))
    for raised, status in judging.compared(before, after):
        where = raised.worst[0].where
        location = where if isinstance(where, Location) else None
        if finding := raised.finding(location.path if location else policy.path, "", status, policy):
            yield finding._replace(location=location)


def _gravest_first(finding: Finding) -> tuple[Any, ...]:
    return list(Status).index(finding.status), -finding.severity, finding.source, finding.location or (), finding.rule


def _distinct(skips: Iterable[Skip]) -> tuple[Skip, ...]:
    """What is a gap in one variant is a gap."""
    found: dict[tuple[str, str], bool] = {}
    for source, reason, unchecked in skips:
        found[source, reason] = unchecked or found.get((source, reason), False)
    return tuple(Skip(*key, unchecked) for key, unchecked in found.items())
