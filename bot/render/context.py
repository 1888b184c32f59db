"""What every renderer needs to know of one side of a review."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from bot.config import ClusterConfig, Config
from bot.downloads.downloader import Downloads
from bot.git import Tree
from bot.model.options import Options
from bot.model.rendering import Patch
from bot.placement import KUBERNETES
from bot.scheduling import BaseCluster
from bot.support.cache import Cache


class _Fields(NamedTuple):
    tree: Tree
    config: Config
    options: Options
    cache: Cache
    trusted: Tree  # the tip of the base branch, which a pull request cannot change
    earlier: Config | None = None  # at head, base's config: what head drops from it is still reviewed
    policy: Config | None = None  # the base branch's config, where that is another
    schedulers: Mapping[str, str] = MappingProxyType({})  # of each cluster that has an inventory
    all_clusters: tuple[ClusterConfig, ...] = ()  # `config` leaves out those that are known not to be Kubernetes


class Context(_Fields):
    """One side of a review. A function of it that is `memoized` is worked out once for that side."""

    def config_for(self, scheduler: str) -> Config:
        """The config as that scheduler's sources see it, so that its `home` is a cluster that can run them."""
        own = (each for each in self.all_clusters if self.schedulers.get(each.name, scheduler) == scheduler)
        return self.config._replace(clusters=tuple(own))

    def with_clusters(self, clusters: Iterable[BaseCluster]) -> "Context":
        """The same side, once the inventories have told which scheduler each cluster has."""
        told = self._replace(
            schedulers={each.name: each.scheduler for each in clusters}, all_clusters=self.config.clusters
        )
        return told._replace(config=told.config_for(KUBERNETES))

    def patched(self, patch: Patch | None) -> "Context":
        return self._replace(tree=self.tree.patched(patch)) if patch else self

    def uncached(self) -> "Context":
        """The same side, for which everything is rendered anew."""
        return self._replace(cache=Cache(None))

    @property
    def downloads(self) -> Downloads:
        return Downloads(self.options, self.trusted, self.cache)
