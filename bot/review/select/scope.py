"""Which sources a review has to look at. Finding that out needs none of the rules or experiments."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

from bot.review.select.pairing import Pair, pairs_to_review
from bot.review.select.revisions import Revisions
from bot.review.select.sides import Sides, sides_of
from bot.sources.base import Source
from bot.sources.kinds import discover
from bot.sources.manifests import rendered_outputs
from bot.support import parallel

T = TypeVar("T")


class Scope(NamedTuple):
    """What is reviewed. A check, a trial of values and a drain differ only in their `sides` and `pairs`."""

    revisions: Revisions
    sides: Sides
    base_sources: Sequence[Source]
    head_sources: Sequence[Source]
    pairs: Sequence[Pair]  # the sources to judge
    unchanged: Sequence[Source]  # those that the change reaches and leaves the same
    reads_all: bool  # the answer rests on what the sources outside `pairs` deploy too

    @property
    def has_sources(self) -> bool:
        return bool(self.base_sources or self.head_sources)

    def for_each_pair(self, work: Callable[[Pair], T]) -> list[T]:
        """The result of `work` for each pair. Its renders are then dropped, so that memory stays flat."""
        progress, done = self.revisions.options.progress, count(1)

        def one(pair: Pair) -> T:
            result = work(pair)
            for source in filter(None, (pair.before, pair.after)):
                source.drop_caches()
            if progress:
                progress(next(done), len(self.pairs), pair.source.name)
            return result

        return parallel.each(one, self.pairs)


def select(revisions: Revisions, everything: bool = False) -> Scope:
    """The scope with the sources that the change reaches. An audit, or a change to a cluster, reaches all."""
    sides, changed = sides_of(revisions), revisions.changed
    everything = everything or not sides.base or sides.clusters_changed
    if (outputs := revisions.outputs) and sides.base:
        before = rendered_outputs(sides.base.context, outputs.root, outputs.before)
        after = rendered_outputs(sides.head.context, outputs.root, outputs.after)
        everything = True
    else:
        before = discover(sides.base.context, changed, everything) if sides.base else []
        after = discover(sides.head.context, changed, everything)
    return Scope(revisions, sides, before, after, *pairs_to_review(before, after, changed, everything), everything)
