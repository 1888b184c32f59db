"""The placement changes of one source, and what of it could not be checked."""

import json
from collections.abc import Iterator

from bot.config import NAME
from bot.git import Changed
from bot.model.review import Change, Skip
from bot.placement.diff import differences, pair_up
from bot.review.comparison import Comparison
from bot.review.node_counts import node_counts
from bot.support.words import code, listed


def changes_of(comparison: Comparison) -> list[Change]:
    """The same change in several variants is one."""
    found: dict[str, Change] = {}
    for change in _changes(comparison) if comparison.sides.base else ():
        key = json.dumps(change[:5])
        first = found.setdefault(key, change)
        found[key] = first._replace(variants=tuple(dict.fromkeys(first.variants + change.variants)))
    return list(found.values())


def _changes(comparison: Comparison) -> Iterator[Change]:
    pair, source = comparison.pair, comparison.pair.source.name
    partial = {id(view.facts) for view in comparison.before if view.runner.baseline.partial}
    skips = {id(view.facts): len(view.runner.baseline.skipped) for view in comparison.before}
    for view in comparison.after if pair.after else comparison.before:
        facts, rendering = view.facts, view.runner.baseline
        before = facts.before if pair.after else facts
        if facts.switch or facts.failure or (pair.before and (before is None or before.failure)):
            continue
        if pair.after and before and rendering.partial != (id(before) in partial):
            continue
        for old, new in pair_up(before.workloads if before else (), facts.workloads if pair.after else ()):
            # Not gone: a new values file turns it off, or its dependency is out of reach.
            if (
                new is None
                and before
                and (before.variant.name != facts.variant.name or len(rendering.skipped) > skips[id(before)])
            ):
                continue
            for each in differences(old, new):
                fits = node_counts(new, facts, comparison.before, comparison.after) if new else ()
                yield Change(source, str(new or old), *each, (facts.variant.name,), fits)


def skips_of(comparison: Comparison, changed: Changed) -> Iterator[Skip]:
    source = comparison.pair.source.name
    views = [view for view in comparison.after if not view.facts.switch]
    reported = {
        id(facts)
        for raised in comparison.raised_after.values()
        if raised.rule.name == "render-failed"
        for facts in raised.scenes
    }
    some_render = any(not view.facts.failure for view in views)
    for view in views:
        facts = view.facts
        yield from view.runner.baseline.skipped
        if facts.failure and id(facts) not in reported:
            # Many ci/ files are meant to be rejected. One that the change leaves alone is no gap in its review.
            rendered = (
                facts.before is not None
                and facts.before.variant.name == facts.variant.name
                and not facts.before.failure
            )
            is_gap = (
                rendered
                or not some_render
                or facts.variant.bound
                or any(file in changed for file in facts.variant.files)
            )
            reason = f"it does not render with {code(facts.variant.name)}: {code(facts.failure.message, 400)}"
            if not (some_render or rendered or facts.variant.bound):
                reason += f". If it needs values, give it `base_values` in `{NAME}`"
            yield Skip(source, reason, is_gap)
        if facts.variant.bound and facts.listed and facts.workloads and not facts.clusters:
            if facts.variant.cluster is None:
                yield Skip(source, "it is bound to no cluster; mark one as `home`, or give one `paths` that hold it")
            elif facts.before and facts.before.clusters and facts.before.variant.name == facts.variant.name:
                yield Skip(source, f"it is now bound to {code(facts.variant.cluster)}, which has no inventory")
        for workload in facts.workloads:
            if fields := listed(map(code, workload.unknown)):
                yield Skip(source, f"the {fields} of {code(workload)} depends on something that cannot be known here")
