"""What the sources outside a review add to each cluster's state.

A source that the change does not reach is the same at base, and so is all that it deploys. So the summaries of such
a branch of the deployment graph are cached by the base commit, and the next push need not even list its sources.
"""

from collections.abc import Collection
from datetime import UTC, datetime

from bot.review.pairing import Lineage
from bot.review.scope import Scope
from bot.review.summaries import Summaries, summaries_of
from bot.sources.base import Source
from bot.support import parallel, records
from bot.support.cache import digest

Branch = dict[Lineage, Summaries]  # of one source and all below it

_RECORDS = "bot.placement"  # the package of all that a summary is made of


def other_summaries(scope: Scope, reviewed: Collection[Lineage]) -> Branch:
    """The summaries of the sources at head that are not among the reviewed ones."""
    side, changed, key = scope.sides.head, scope.revisions.changed, _key(scope)
    kept: dict[Lineage, Branch] = records.loads(side.context.cache.get(key), _RECORDS) or {}
    fresh: dict[Lineage, Branch] = {}

    def branch(source: Source, parents: Lineage, is_untouched: bool) -> Branch:
        lineage = (*parents, source.name)
        is_untouched = is_untouched or not (lineage in reviewed or source.is_affected(changed))
        if is_untouched and lineage in kept:
            return kept[lineage]
        children = source.children()
        found = {} if lineage in reviewed else {lineage: summaries_of(source, side, is_touched=False)}
        if found:
            source.drop_caches()
        for below in parallel.each(lambda child: branch(child, lineage, is_untouched), children):
            found |= below
        if is_untouched and not any(each.has_unrendered for some in found.values() for each in some.values()):
            fresh[lineage] = found
        return found

    branches = parallel.each(lambda source: branch(source, (), False), scope.head_sources)
    if fresh:
        side.context.cache.put(key, records.dumps(kept | fresh))
    return {lineage: summaries for each in branches for lineage, summaries in each.items()}


def _key(scope: Scope) -> str:
    """A digest of all that decides an untouched source. It holds the day, since a chart's version may be a range."""
    revisions, context = scope.revisions, scope.sides.head.context
    settings = (context.config, context.earlier, context.policy, context.schedulers, context.options.repository_urls)
    commit = (revisions.base or revisions.head).sha
    return digest("untouched", records.version(_RECORDS), str(datetime.now(UTC).date()), commit, repr(settings))
