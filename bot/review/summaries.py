"""What one source adds to a cluster's state, cached so that a review need not render untouched sources."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from bot.experiments.own_state import own_state
from bot.model.rendering import Variant
from bot.placement.deployment import combined
from bot.placement.entries import STATE_KINDS
from bot.placement.extraction import distinct, embedded_objects, workloads_of
from bot.placement.runtime import with_runtime_classes
from bot.placement.state import ClusterState
from bot.placement.workloads import Raw
from bot.render.context import Context
from bot.review.sides import Side
from bot.sources.base import Source
from bot.support.cache import digest

Summaries = dict[str, ClusterState]  # by cluster

# These are large, may be secret, and mean nothing to the scheduler.
_DROPPED = frozenset(
    "env envFrom args command image volumeMounts livenessProbe readinessProbe startupProbe config data".split()
)
_FORMAT = "summary 1"
_KEPT_ANNOTATIONS = ("helm.sh/hook", "storageclass.", "volume.beta.")


def summaries_of(source: Source | None, side: Side | None, is_touched: bool) -> Summaries:
    """What the source adds to each cluster of that side. Nothing, where the source or the side does not exist."""
    if source is None or side is None or not source.adds_to_state:
        return {}
    names = {each.name for each in side.clusters}
    found: dict[str, list[ClusterState]] = {}
    for variant in source.variants():
        if variant.bound and variant.cluster in names:
            found.setdefault(variant.cluster, []).append(_summary(source, variant, side.context, is_touched))
        elif variant.bound and variant.cluster is None and source.render(variant).partial:
            # What could not be read may deploy anything to any cluster.
            found |= {name: [*found.get(name, ()), ClusterState(has_unrendered=True)] for name in names}
    return {name: combined(each) for name, each in found.items()}


def _summary(source: Source, variant: Variant, context: Context, is_touched: bool) -> ClusterState:
    """The source's objects and workloads. One that the change touches is rendered anyway, and is not cached."""
    key = _key(source, variant, context)
    kept = None if is_touched else context.cache.get(key)
    is_complete = True
    if kept is None:
        rendering = source.render(variant)
        is_complete = not (rendering.failure or rendering.partial or any(each.unchecked for each in rendering.skipped))
        wanted = {each.kind for each in rendering.workloads} | STATE_KINDS
        objects = [(_trimmed(raw), template) for raw, template in rendering.objects if raw["kind"] in wanted]
        objects += [
            (each, "") for raw, _ in rendering.objects for _, each in embedded_objects(raw) if each["kind"] != "Pod"
        ]
        kept = json.dumps(objects).encode()
        if is_complete and not is_touched:
            context.cache.put(key, kept)
    found: list[tuple[Raw, str]] = json.loads(kept)
    workloads = distinct(each for raw, template in found for each in workloads_of(raw, template))
    raws = [raw for raw, _ in found]
    state = own_state(source, raws, with_runtime_classes(workloads, raws))
    # A limit whose namespace is unknown is only sure to hold for the pods of its own source.
    limits, quotas = state.limit_ranges.items(), state.quotas.items()
    return replace(
        state,
        limit_ranges={name: each for name, each in limits if not name.startswith("/")},
        quotas={name: each for name, each in quotas if not name.startswith("/")},
        has_unrendered=not is_complete,
    )


def _key(source: Source, variant: Variant, context: Context) -> str:
    """A digest of the source's inputs. It holds the day too, since a chart's version may be a range."""
    paths = sorted({*source.files(variant), *source.files_read(variant)})
    files = [(path, context.tree.files.get(path)) for path in paths]
    return digest(_FORMAT, str(datetime.now(UTC).date()), source.name, repr(variant), repr(files))


def _trimmed(value: Any, key: str = "") -> Any:
    if isinstance(value, list):
        return [_trimmed(each) for each in value]
    if not isinstance(value, dict) or key.endswith(("abels", "elector")):
        return value
    if key == "annotations":
        return {name: each for name, each in value.items() if name.startswith(_KEPT_ANNOTATIONS)}
    return {name: _trimmed(each, name) for name, each in value.items() if name not in _DROPPED}
