"""What the sources outside a review add to each cluster's state.

A source that the change does not reach is the same at base, and so is all that it deploys. Such a branch of the
deployment graph is summarised at base and cached by that commit, so the next push need not even list its sources.
Nothing of a pull request gets into that cache, which others share.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime

from bot.render.context import Context
from bot.review.pairing import Lineage
from bot.review.scope import Scope
from bot.review.sides import Side
from bot.review.summaries import Summaries, summaries_of
from bot.sources.base import Source
from bot.support import parallel, records
from bot.support.cache import digest

Branch = dict[Lineage, Summaries]  # of one source and all below it

_RECORDS = "bot.placement"  # the package of all that a summary is made of


def other_summaries(scope: Scope, reviewed: Collection[Lineage]) -> Branch:
    """The summaries of the sources at head that are not among the reviewed ones."""
    head, changed = scope.sides.head, scope.revisions.changed
    base = _Base(scope.sides.base or head, (scope.revisions.base or scope.revisions.head).sha)

    def branches(sources: Sequence[Source], at_base: Sequence[Source], parents: Lineage) -> Branch:
        twins = {each.name: each for each in at_base}
        return _joined(parallel.each(lambda each: branch(each, twins.get(each.name), (*parents, each.name)), sources))

    def branch(source: Source, twin: Source | None, lineage: Lineage) -> Branch:
        is_reached = lineage in reviewed or source.is_affected(changed)
        # What was a root at base has no variants once the change has another source deploy it.
        if twin and not is_reached and (lineage[1:] or twin.variants() == source.variants()):
            return base.branch(twin, lineage)
        below = branches(source.children(), twin.children() if twin else (), lineage)
        return below if lineage in reviewed else {lineage: _summaries(source, head), **below}

    found = branches(scope.head_sources, scope.base_sources, ())
    base.save()
    return found


class _Base:
    """The branches of one base commit, from the cache where it has them."""

    def __init__(self, side: Side, commit: str) -> None:
        self._side, self._key = side, _key(side.context, commit)
        self._kept: dict[Lineage, Branch] = records.loads(side.context.cache.get(self._key), _RECORDS) or {}
        self._loaded = len(self._kept)

    def branch(self, source: Source, lineage: Lineage) -> Branch:
        if lineage in self._kept:
            return self._kept[lineage]
        children = {(*lineage, each.name): each for each in source.children()}
        own = _summaries(source, self._side)
        found = _joined([{lineage: own}, *parallel.each(lambda each: self.branch(children[each], each), children)])
        if _is_complete(source, own) and all(each in self._kept for each in children):
            self._kept[lineage] = found
        return found

    def save(self) -> None:
        if len(self._kept) > self._loaded:
            self._side.context.cache.put(self._key, records.dumps(self._kept))


def _summaries(source: Source, side: Side) -> Summaries:
    found = summaries_of(source, side, is_touched=False)
    source.drop_caches()
    return found


def _is_complete(source: Source, summaries: Summaries) -> bool:
    """Whether it was seen to render whole for each of its clusters. If not, it may deploy more than it seems to."""
    clusters = [each.cluster for each in source.variants() if each.bound and source.adds_to_state]
    return all(each in summaries and not summaries[each].has_unrendered for each in clusters)


def _joined(branches: Iterable[Branch]) -> Branch:
    return {lineage: summaries for each in branches for lineage, summaries in each.items()}


def _key(context: Context, commit: str) -> str:
    """A digest of all that decides a source. It holds the day, since a chart's version may be a range."""
    settings = (context.config, context.policy, context.schedulers, context.options.repository_urls)
    day = str(datetime.now(UTC).date())
    return digest("untouched", records.version(_RECORDS), day, commit, repr(settings))
