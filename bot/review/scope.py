"""Which sources a review has to look at. Finding that out needs none of the rules or experiments."""

import contextlib
import threading
from collections.abc import Sequence
from contextvars import copy_context

from bot.review.pairing import Pair, pairs_to_review
from bot.review.revisions import Revisions
from bot.review.sides import sides_of
from bot.sources.base import Source
from bot.sources.kinds import discover
from bot.support.errors import UserError

_SMALL = 4


class Scope:
    def __init__(self, revisions: Revisions) -> None:
        self.revisions = revisions
        self.sides = sides_of(revisions)
        base, head = self.sides.base, self.sides.head
        everywhere = not base or self.sides.clusters_changed
        self._before = discover(base.context, revisions.changed, everywhere) if base else []
        self.head_sources = discover(head.context, revisions.changed, everywhere)
        self.unchanged: list[Source] = []  # those that the change reaches and leaves the same, once `pairs` has run

    @property
    def has_sources(self) -> bool:
        return bool(self._before or self.head_sources)

    def pairs(self, everything: bool = False) -> list[Pair]:
        everything = everything or self.sides.clusters_changed
        return pairs_to_review(self._before, self.head_sources, self.revisions.changed, everything, self.unchanged)


def start_rendering(pairs: Sequence[Pair]) -> None:
    """Start the first render of a small review's sources in the background, while this thread goes on importing."""

    def render(source: Source) -> None:
        with contextlib.suppress(UserError):  # the review meets it again, and reports it
            for variant in source.variants()[:1]:
                source.render(variant)

    for pair in pairs if len(pairs) <= _SMALL else ():
        for source in (pair.after, pair.before):
            if source and pair.touched:
                threading.Thread(target=copy_context().run, args=(render, source), daemon=True).start()
