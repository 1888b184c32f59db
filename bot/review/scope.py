"""Which sources a review has to look at. Finding that out needs none of the rules or experiments."""

from bot.review.pairing import Pair, pairs_to_review
from bot.review.revisions import Revisions
from bot.review.sides import sides_of
from bot.sources.base import Source
from bot.sources.gitops.scan import scan_manifests
from bot.sources.kinds import discover
from bot.support import parallel


class Scope:
    def __init__(self, revisions: Revisions) -> None:
        self.revisions = revisions
        # Git hands over the manifests while the inventories are read.
        self.sides, _ = parallel.both(lambda: sides_of(revisions), lambda: scan_manifests(revisions.head))
        base, head = self.sides.base, self.sides.head
        everywhere = not base or self.sides.clusters_changed
        self.base_sources = discover(base.context, revisions.changed, everywhere) if base else []
        self.head_sources = discover(head.context, revisions.changed, everywhere)
        self.unchanged: list[Source] = []  # those that the change reaches and leaves the same, once `pairs` has run

    @property
    def has_sources(self) -> bool:
        return bool(self.base_sources or self.head_sources)

    def pairs(self, everything: bool = False) -> list[Pair]:
        everything = everything or self.sides.clusters_changed
        return pairs_to_review(self.base_sources, self.head_sources, self.revisions.changed, everything, self.unchanged)
