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
    partial = {id(view.scene) for view in comparison.before if view.bench.baseline.partial}
    skips = {id(view.scene): len(view.bench.baseline.skipped) for view in comparison.before}
    for view in comparison.after if pair.after else comparison.before:
        scene, rendering = view.scene, view.bench.baseline
        before = scene.before if pair.after else scene
        if scene.switch or scene.failure or (pair.before and (before is None or before.failure)):
            continue
        if pair.after and before and rendering.partial != (id(before) in partial):
            continue
        for old, new in pair_up(before.workloads if before else (), scene.workloads if pair.after else ()):
            # Not gone: a new values file turns it off, or its dependency is out of reach.
            if (
                new is None
                and before
                and (before.variant.name != scene.variant.name or len(rendering.skipped) > skips[id(before)])
            ):
                continue
            for each in differences(old, new):
                fits = node_counts(new, scene, comparison.before, comparison.after) if new else ()
                yield Change(source, str(new or old), *each, (scene.variant.name,), fits)


def skips_of(comparison: Comparison, changed: Changed) -> Iterator[Skip]:
    source = comparison.pair.source.name
    views = [view for view in comparison.after if not view.scene.switch]
    reported = {
        id(scene)
        for raised in comparison.raised_after.values()
        if raised.rule.name == "render-failed"
        for scene in raised.scenes
    }
    some_render = any(not view.scene.failure for view in views)
    for view in views:
        scene = view.scene
        yield from view.bench.baseline.skipped
        if scene.failure and id(scene) not in reported:
            # Many ci/ files are meant to be rejected. One that the change leaves alone is no gap in its review.
            rendered = (
                scene.before is not None
                and scene.before.variant.name == scene.variant.name
                and not scene.before.failure
            )
            is_gap = (
                rendered
                or not some_render
                or scene.variant.bound
                or any(file in changed for file in scene.variant.files)
            )
            reason = f"it does not render with {code(scene.variant.name)}: {code(scene.failure.message, 400)}"
            if not (some_render or rendered or scene.variant.bound):
                reason += f". If it needs values, give it `base_values` in `{NAME}`"
            yield Skip(source, reason, is_gap)
        if scene.variant.bound and scene.listed and scene.workloads and not scene.clusters:
            if scene.variant.cluster is None:
                yield Skip(source, "it is bound to no cluster; mark one as `home`, or give one `paths` that hold it")
            elif scene.before and scene.before.clusters and scene.before.variant.name == scene.variant.name:
                yield Skip(source, f"it is now bound to {code(scene.variant.cluster)}, which has no inventory")
        for workload in scene.workloads:
            if fields := listed(map(code, workload.unknown)):
                yield Skip(source, f"the {fields} of {code(workload)} depends on something that cannot be known here")
