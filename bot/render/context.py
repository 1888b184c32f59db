"""What every renderer needs to know of one side of a review."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bot.config import Config
from bot.git import Tree
from bot.model.facts import Patch
from bot.model.options import Options
from bot.support.cache import Cache

if TYPE_CHECKING:
    from bot.downloads.downloader import Downloads


@dataclass(frozen=True, eq=False)
class Context:
    """One side of a review. A function of it that is `memoized` is worked out once for that side."""

    tree: Tree
    config: Config
    options: Options
    cache: Cache
    trusted: Tree  # the tip of the base branch, which a pull request cannot change
    earlier: Config | None = None  # at head, base's config: what head drops from it is still reviewed
    policy: Config | None = None  # the base branch's config, where that is another

    def patched(self, patch: Patch | None) -> "Context":
        return replace(self, tree=self.tree.patched(patch)) if patch else self

    def uncached(self) -> "Context":
        """The same side, for which everything is rendered anew."""
        return replace(self, cache=Cache(None))

    @property
    def downloads(self) -> "Downloads":
        from bot.downloads.downloader import Downloads

        return Downloads(self.options, self.trusted, self.cache, self.cache.memo)
