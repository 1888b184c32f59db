"""What each source adds to the clusters' state, cached so that a review need not render untouched sources.

A source that the change does not reach is the same at base, and so is all that it deploys. Such a branch of the
deployment graph is summarised at base, and cached by all of base's files. So nothing of a pull request gets into that
cache, which others share.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from bot.model.rendering import Rendering
from bot.placement.cluster.state import ClusterState
from bot.placement.match.rollout import combined
from bot.placement.pod.parsing import labels
from bot.render.context import Context
from bot.review.select.pairing import Lineage
from bot.review.select.scope import Scope
from bot.review.select.sides import Side
from bot.sources.base import Source
from bot.sources.contents import contents_of
from bot.sources.gitops.deployed import Deployed
from bot.support import parallel, records, tools
from bot.support.cache import digest
from bot.support.shapes import as_map, as_text, as_texts


class Summary(NamedTuple):
    states: Mapping[str, ClusterState] = {}  # what one source adds to each cluster
    gaps: frozenset[str] = frozenset()  # why some of it is out of sight
    is_lasting: bool = True  # only other files can change it

    def on(self, cluster: str) -> ClusterState:
        return self.states.get(cluster) or ClusterState()


Branch = dict[Lineage, Summary]  # of one source and all below it


def summary_of(source: Source | None, side: Side | None) -> Summary:
    """Empty where the source or the side does not exist."""
    if source is None or side is None or not source.adds_to_state:
        return Summary()
    names, states = [each.name for each in side.clusters], dict[str, list[ClusterState]]()
    gaps, is_lasting = set[str](), True
    for variant in (each for each in source.variants() if each.bound):
        if variant.cluster not in (None, *names):
            # It adds nothing itself, but may deploy to other clusters.
            is_lasting &= not source.is_parent() or _is_lasting(source.render(variant), side)
            continue
        rendering = source.render(variant)
        gaps |= (own_gaps := _gaps_in(rendering))
        is_lasting &= _is_lasting(rendering, side)
        if variant.cluster:
            state = _shared_part(contents_of(source, rendering, side.context.tree).state)
            states.setdefault(variant.cluster, []).append(replace(state, has_unrendered=bool(own_gaps)))
            states[variant.cluster].append(_managed_namespace(source))
        elif rendering.partial:  # what could not be read may deploy anything to any cluster
            for name in names:
                states.setdefault(name, []).append(ClusterState(has_unrendered=True))
    return Summary({name: combined(each) for name, each in states.items()}, frozenset(gaps), is_lasting)


def _is_lasting(rendering: Rendering, side: Side) -> bool:
    """A failure may pass, and a host may answer otherwise next time. Offline, none is asked."""
    if side.context.options.offline:
        return not rendering.failure
    return not (_gaps_in(rendering) or rendering.is_volatile)


def _managed_namespace(source: Source) -> ClusterState:
    """The namespace that Argo CD makes and labels for an Application."""
    spec = source.manifest.spec if isinstance(source, Deployed) and source.manifest else {}
    name, policy = as_text(as_map(spec, "destination").get("namespace")), as_map(spec, "syncPolicy")
    if name and (metadata := as_map(policy, "managedNamespaceMetadata")):
        return ClusterState(namespaces={name: labels(metadata.get("labels"))})
    is_made = name and "CreateNamespace=true" in as_texts(policy.get("syncOptions"))
    return ClusterState(implied_namespaces=frozenset([name] if is_made else []))


def _gaps_in(rendering: Rendering) -> set[str]:
    reasons = {each.reason for each in rendering.skipped if each.unchecked}
    return reasons | {"failure"} if rendering.failure else reasons | {"partial"} if rendering.partial else reasons


def _shared_part(state: ClusterState) -> ClusterState:
    """A limit whose namespace is unknown is only sure to hold for the pods of its own source."""
    return replace(
        state,
        limit_ranges={name: each for name, each in state.limit_ranges.items() if not name.startswith("/")},
        budgets={name: each for name, each in state.budgets.items() if not name.startswith("/") or each.selector},
        quotas={name: each for name, each in state.quotas.items() if not name.startswith("/")},
    )


def summaries_at_head(scope: Scope, left_out: Collection[Lineage]) -> Branch:
    """The summaries of all sources at head but those that are `left_out`."""
    head, changed = scope.sides.head, scope.revisions.changed
    base, unchanged = _BaseCache(scope.sides.base or head), set(scope.unchanged)

    def branches(sources: Sequence[Source], at_base: Sequence[Source], parents: Lineage) -> Branch:
        twins = {each.name: each for each in at_base}
        return _joined(parallel.each(lambda each: branch(each, twins.get(each.name), (*parents, each.name)), sources))

    def branch(source: Source, twin: Source | None, lineage: Lineage) -> Branch:
        is_copy = source in unchanged and not source.is_parent()
        is_reached = lineage in left_out or (changed and not is_copy and source.is_affected(changed))
        # What was a root at base has no variants once the change has another source deploy it.
        if twin and not is_reached and (lineage[1:] or twin.variants() == source.variants()):
            return base.branch(twin, lineage)
        below = branches(source.children(), twin.children() if twin else (), lineage)
        return below if lineage in left_out else {lineage: summary_of(source, head), **below}

    found = branches(scope.head_sources, scope.base_sources if scope.sides.base else scope.head_sources, ())
    base.save()
    return found


class _BaseCache:
    """The branches of the base side, from the disk where it has them."""

    def __init__(self, side: Side) -> None:
        self._side, self._key = side, _key(side.context)
        self._kept: dict[Lineage, Branch] = records.loads(side.context.cache.get(self._key)) or {}
        self._loaded = len(self._kept)

    def branch(self, source: Source, lineage: Lineage) -> Branch:
        if lineage in self._kept:
            return self._kept[lineage]
        children = {(*lineage, each.name): each for each in source.children()}
        own = summary_of(source, self._side)
        source.drop_caches()
        found = _joined([{lineage: own}, *parallel.each(lambda each: self.branch(children[each], each), children)])
        if own.is_lasting and all(each in self._kept for each in children):
            self._kept[lineage] = found
        return found

    def save(self) -> None:
        if len(self._kept) > self._loaded:
            self._side.context.cache.put(self._key, records.dumps(self._kept))


def _joined(branches: Iterable[Branch]) -> Branch:
    return {lineage: summary for each in branches for lineage, summary in each.items()}


def _key(context: Context) -> str:
    """A digest of all that decides a source: every file, the settings, the bot's own code and the programs.

    It holds the day too, since a chart's version can be published anew.
    """
    settings = (
        context.config,
        context.policy,
        context.schedulers,
        context.options.repository_urls,
        context.trusted.sha,
        context.downloads.at_hand(),
    )
    files = "\0".join(sorted(map("\0".join, context.tree.files.items())))
    return digest("summaries", files, repr(settings), records.version(), tools.chosen(), str(datetime.now(UTC).date()))
