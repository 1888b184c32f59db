"""The placement changes of one source."""

import json
from collections.abc import Iterator

from bot.model.facts import AnyFacts
from bot.model.review import Change
from bot.review.judge.examine import Comparison
from bot.review.judge.node_counts import node_counts
from bot.schedulers import SCHEDULERS
from bot.scheduling import BaseWorkload, Difference


def changes_of(comparison: Comparison) -> list[Change]:
    """Each field whose meaning differs between base and head. The same change in several variants is one."""
    found: dict[str, Change] = {}
    for change in _changes(comparison) if comparison.sides.base else ():
        key = json.dumps(change[:5])
        first = found.setdefault(key, change)
        found[key] = first._replace(variants=tuple(dict.fromkeys(first.variants + change.variants)))
    return list(found.values())


def _changes(comparison: Comparison) -> Iterator[Change]:
    pair, base, head = comparison.pair, comparison.base.variants, comparison.head.variants
    for facts in head if pair.after else base:
        before = facts.before if pair.after else facts
        if facts.switch or facts.failure or (pair.before and (before is None or before.failure)):
            continue
        if before and facts.partial != before.partial:
            continue
        # A workload is not gone if a new values file turns it off, or if its dependency is out of reach.
        may_hide = before and (before.variant.name != facts.variant.name or len(facts.skipped) > len(before.skipped))
        scheduler = SCHEDULERS[facts.variant.scheduler]
        for old, new in scheduler.pair_up(before.workloads if before else (), facts.workloads if pair.after else ()):
            differences = list(scheduler.differences(old, new)) if new or not may_hide else []
            if before and old and new and not differences and comparison.sides.clusters_changed:
                differences += _lost_nodes(old, new, before, facts)
            names = (facts.variant.name,) if facts.variant.name else ()
            for each in differences:
                fits = node_counts(new, facts, base, head) if new else ()
                yield Change(pair.source.name, str(new or old), *each, names, fits)


def _lost_nodes(old: BaseWorkload, new: BaseWorkload, before: AnyFacts, after: AnyFacts) -> Iterator[Difference]:
    """The nodes that an edit of the inventory takes from a workload. A node that another replaces is no loss.

    The loss of all nodes is a finding.
    """
    scheduler, lost = SCHEDULERS[after.variant.scheduler], {}
    for cluster in (each for each in after.clusters if not each.private):
        earlier, now = before.verdicts.get((old.key, cluster.name)), after.verdicts.get((new.key, cluster.name))
        if earlier and now and len(was := scheduler.allowed(earlier)) > len(left := scheduler.allowed(now)) > 0:
            lost[cluster.name] = sorted(set(was) - set(left))
    if lost:
        yield Difference("nodes", lost, None, "tightens")
