"""What could not be checked: of one source, and of a whole review."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from bot.config import NAME
from bot.git import Changed
from bot.model.facts import AnyFacts
from bot.model.review import Skip
from bot.review.judge import coverage
from bot.review.judge.examine import Examined
from bot.review.judge.unread import unread
from bot.review.select.scope import Scope
from bot.schedulers import SCHEDULERS
from bot.sources.base import Source
from bot.support import limits
from bot.support.words import code, listed

_NO_SOURCE = (
    "No Helm chart, overlay, Flux or Argo CD object, helmfile, manifest or job file was found, so nothing was checked."
)


class Seen(NamedTuple):
    """How much of one source was checked."""

    skipped: list[Skip]
    files: set[str]  # those that it read
    left_out: Collection[str]  # those of them that did not get into its output
    without_inventory: set[str | None]  # the clusters that its workloads run on and that have no inventory


class Gaps(NamedTuple):
    skipped: tuple[Skip, ...]
    undeployed: tuple[str, ...]
    notices: tuple[str, ...]
    loose: tuple[str, ...]  # the files with a workload that may be deployed, and that no rendered source includes


def seen_of(source: Source | None, head: Examined, changed: Changed) -> Seen:
    deployed = head.variants if source and not source.is_portable() else ()
    unmatched = {facts.variant.cluster for facts in deployed if facts.workloads and not facts.clusters}
    left_out = source.files_left_out() if source and head.variants else ()
    return Seen(list(_gaps_of(head, changed)), coverage.files_read(source), left_out, unmatched)


def gaps_of_all(scope: Scope, sources: Sequence[Seen]) -> Gaps:
    """The gaps of those sources and of the inventories, and each file with a workload that no source read."""
    sides, candidates = scope.sides, coverage.candidates(scope)
    read = {file for each in sources for file in each.files}
    for source in scope.unchanged:
        if not read.issuperset(candidates):
            read |= coverage.files_read(source)
    left = unread(sides.head.context, (file for file in candidates if file not in read))
    skips = [*(sides.skipped if sources else ()), *(skip for each in sources for skip in each.skipped), *left.skipped]
    distinct: dict[tuple[str, str], Skip] = {}
    for skip in skips:  # one is unchecked if it is so in any variant
        if skip.unchecked or skip[:2] not in distinct:
            distinct[skip[:2]] = skip
    unmatched = {cluster for each in sources for cluster in each.without_inventory}
    notices = coverage.without_inventory(unmatched, bool(sides.head.clusters)) if scope.has_sources else [_NO_SOURCE]
    unseen = {file for each in sources for file in each.left_out}.intersection(candidates)
    unseen -= {file for each in sources for file in unseen & each.files if file not in each.left_out}
    loose = sorted(unseen.union(each.source for each in left.skipped if each.unchecked))
    return Gaps(tuple(distinct.values()), left.undeployed, (*sides.notices, *notices), tuple(loose))


def _gaps_of(head: Examined, changed: Changed) -> Iterator[Skip]:
    """Each missing dependency, failed variant, variant without a cluster and field that cannot be known."""
    variants = [facts for facts in head.variants if not facts.switch]
    reported = {facts.key for each in head.faults.values() if each.rule.on_failures for facts in each.variants}
    some_render = any(not facts.failure for facts in variants)
    for number, facts in enumerate(variants, 1):
        source, variant, before = facts.source, facts.variant, facts.same_variant_before
        yield from facts.skipped
        if facts.failure and facts.key not in reported:
            should_render = (before is not None and not before.failure) or variant.bound
            reason = f"it does not render{variant.phrase}: {code(facts.failure.message, 400)}"
            if not (some_render or should_render):
                reason += f". If it needs values, give it `base_values` in `{NAME}`"
            # Many ci/ files are meant to be rejected. One that the change leaves alone is no gap in its review.
            is_gap = should_render or not some_render or number > limits.VARIANTS
            yield Skip(source, reason, is_gap or any(each in changed for each in variant.files))
        if facts.filled and facts.key not in reported:
            demanded = listed(map(code, facts.filled), 4)
            reason = f"it demands {demanded}, so it was rendered with made-up values. `base_values` can give real ones"
            yield Skip(source, reason, unchecked=False)
        if untried := [each.partition("/")[2] for each in facts.evidence.untried_switches]:
            reason = f"the search for switched-off workloads reached its limit before {listed(map(code, untried))}"
            yield Skip(source, reason, any(path.endswith(tuple(untried)) for path in changed))
        if variant.bound and facts.listed and facts.workloads and not facts.clusters:
            if variant.cluster is None:
                yield Skip(source, "it is bound to no cluster; mark one as `home`, or give one `paths` that hold it")
            elif before and before.clusters:
                yield Skip(source, f"it is now bound to {code(variant.cluster)}, which has no inventory")
        for image in (name for each in facts.effective_workloads if facts.images.failures for name in each.images):
            if why := facts.images.failures.get(image):
                yield Skip(source, f"the platforms of {code(image)} are unknown: {why}", unchecked=False)
        yield from unknowns_of(facts)


def unknowns_of(facts: AnyFacts) -> Iterator[Skip]:
    """Each unknown that may have silenced a rule. One that base had too is no gap in the review of this change."""
    scheduler = SCHEDULERS[facts.variant.scheduler]
    yield from (Skip(facts.source, each) for one in facts.workloads for each in scheduler.unknown_fields(one))
    if sentences := _silenced(facts):
        earlier = _silenced(facts.before) if facts.before else {}
        yield from (Skip(facts.source, each, each not in earlier) for each in sentences)


def _silenced(facts: AnyFacts) -> dict[str, None]:
    scheduler, sentences = SCHEDULERS[facts.variant.scheduler], list[str]()
    for workload in facts.effective_workloads:
        verdicts = [facts.verdicts[workload.key, each.name] for each in facts.clusters]
        sentences += scheduler.not_checked(workload, verdicts)
        for cluster, verdict in zip(facts.clusters, verdicts, strict=True):
            doubts = [each.clause for each in verdict.doubts if not each.is_told]
            if risk := scheduler.at_risk(workload, cluster):
                sentences.append(f"{code(workload)} may have nowhere to go on {code(cluster.name)}: {risk}")
            elif doubts and not verdict.sure:
                unknown = f"it is unknown whether {code(workload)} has a node on {code(cluster.name)}"
                sentences.append(f"{unknown}: {'; '.join(dict.fromkeys(doubts))}")
    return dict.fromkeys(sentences)
