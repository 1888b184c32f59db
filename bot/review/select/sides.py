"""Each side of a review with its config and its clusters."""

from collections.abc import Iterable, Iterator
from types import MappingProxyType
from typing import NamedTuple

from bot.config import ClusterConfig, Config
from bot.git import Changed, Tree
from bot.git.tree import glob_matches, join
from bot.model.options import Options
from bot.model.rendering import Patch
from bot.model.review import Skip, Values
from bot.placement.cluster.nodes import Cluster
from bot.render.context import Context
from bot.review.select.contexts import with_named_contexts
from bot.review.select.revisions import Revisions
from bot.scheduling import BaseCluster
from bot.support.cache import Cache
from bot.support.errors import ClusterUnreachable, ConfigError, FileError
from bot.support.words import code


class Side(NamedTuple):
    """Base or head."""

    context: Context
    clusters: tuple[BaseCluster, ...]
    changed: Changed
    values: Values = MappingProxyType({})  # laid over every variant, for `/placement try`

    @property
    def kubernetes(self) -> list[Cluster]:
        """The clusters that have a state."""
        return [each for each in self.clusters if isinstance(each, Cluster)]

    def with_clusters(self, clusters: Iterable[BaseCluster]) -> "Side":
        """The side with those clusters in place of their namesakes."""
        by_name = {each.name: each for each in (*self.clusters, *clusters)}
        return self._replace(clusters=tuple(by_name.values()))

    def patched(self, patch: Patch) -> "Side":
        return self._replace(context=self.context.patched(patch))


class Sides(NamedTuple):
    """Both sides, and what there is to say about their configs and inventories. An audit has no base."""

    base: Side | None
    head: Side
    notices: tuple[str, ...]
    skipped: tuple[Skip, ...]
    clusters_changed: bool


def sides_of(revisions: Revisions) -> Sides:
    revisions = with_named_contexts(revisions)
    options, policy = _with_remotes(revisions), revisions.policy
    cache = Cache(options.cache_dir / "renders" if options.cache_dir else None)
    config = _with_dropped_clusters(revisions.head_config, revisions.base_config, revisions.head)
    differs = (revisions.base_config.charts, revisions.base_config.nomad) != (config.charts, config.nomad)
    earlier = revisions.base_config if differs else None
    entries = {entry.name: entry._replace(line=0) for entry in config.clusters}
    loaded, unread = _load_all(config, revisions)
    clusters = tuple(filter(None, loaded.values()))
    head = Side(
        Context(revisions.head, config, options, cache, revisions.tip, earlier, policy).with_clusters(clusters),
        clusters,
        revisions.changed,
    )
    notices = [*_missing_charts(revisions), *(f"{code(each.name)}: {note}" for each in clusters for note in each.notes)]
    skipped = tuple(
        Skip(config.path, f"the inventory of {code(name)} {why}, so nothing was judged against it")
        for name, why in unread.items()
    )
    if revisions.base is None:
        return Sides(None, head, tuple(notices), skipped, False)
    old = []
    for entry in revisions.base_config.clusters:
        twin = loaded.get(entry.name)
        try:
            is_same = entries.get(entry.name) == entry._replace(line=0) and not _is_touched(entry, twin, revisions)
            old.append(twin if is_same else _load(entry, revisions.base, revisions))
        except ClusterUnreachable:
            old.append(twin)
        except FileError:
            old.append(twin)
            notices.append(
                f"The inventory of {code(entry.name)} is new or was broken at base, so head's stands for both."
            )
    context = Context(revisions.base, revisions.base_config, options, cache, revisions.tip, None, policy)
    base = Side(context.with_clusters(filter(None, old)), tuple(filter(None, old)), revisions.changed)
    moved = entries != {entry.name: entry._replace(line=0) for entry in revisions.base_config.clusters}
    edited = any(_is_touched(entry, loaded[name], revisions) for name, entry in entries.items())
    return Sides(base, head, tuple(notices), skipped, moved or edited)


def _load_all(config: Config, revisions: Revisions) -> tuple[dict[str, BaseCluster | None], dict[str, str]]:
    """Head's clusters by name, and for each whose inventory cannot be had here, a clause that says why."""
    loaded: dict[str, BaseCluster | None] = {}
    unread = {}
    for entry in config.clusters:
        try:
            loaded[entry.name] = _load(entry, revisions.head, revisions)
            if entry.inventory and not loaded[entry.name]:
                unread[entry.name] = "is kept on the server"
        except ClusterUnreachable as error:
            loaded[entry.name], unread[entry.name] = None, f"cannot be read from the cluster ({code(error)})"
    return loaded, unread


def _with_remotes(revisions: Revisions) -> Options:
    if revisions.options.repository_urls:
        return revisions.options
    remotes = revisions.repository.git("config", "--get-regexp", r"^remote\..*\.url$", may_fail=True)
    return revisions.options._replace(repository_urls=tuple(line.partition(" ")[2] for line in remotes.splitlines()))


def _is_touched(entry: ClusterConfig, cluster: BaseCluster | None, revisions: Revisions) -> bool:
    """Whether a file of its inventory was edited, added or removed."""
    matched = (glob_matches(each, path) for each in entry.nodes + entry.pools for path in revisions.changed)
    return any(matched) or any(map(revisions.changed.touches, cluster.files if cluster else ()))


def _load(entry: ClusterConfig, tree: Tree, revisions: Revisions) -> BaseCluster | None:
    from bot.clusters.loading import load_cluster  # with every format, which a repository of charts does not need

    options, files = revisions.options, entry.nodes + entry.pools
    is_given = entry.inventory in (*options.inventories, *options.live) or entry.name in options.live
    if entry.inventory and not options.restrict_hosts and not is_given:
        return None  # only the server has it
    named = [each for each in revisions.policy.clusters if each.name == entry.name]
    renamed = [each for each in revisions.policy.clusters if set(each.nodes + each.pools) & set(files)]
    return load_cluster(entry._replace(keep_off=(named or renamed or [entry])[0].keep_off), tree, options)


def _with_dropped_clusters(head: Config, base: Config, tree: Tree) -> Config:
    """Head's config, with what it drops from base's clusters put back while those files remain."""
    entries = {entry.name: entry for entry in head.clusters}
    used = {pattern for entry in head.clusters for pattern in entry.nodes + entry.pools}
    for old in base.clusters:
        nodes, pools = (
            tuple(each for each in patterns if each not in used and tree.glob(each))
            for patterns in (old.nodes, old.pools)
        )
        if new := entries.get(old.name):
            paths = tuple(each for each in old.paths if each not in new.paths and tree.glob(join(each, "**")))
            home = new.home or (old.name == base.home and head.home is None)
            entry = new._replace(nodes=new.nodes or nodes, pools=new.pools or pools, paths=new.paths + paths, home=home)
            is_bare = not (entry.nodes or entry.pools or entry.preset or entry.inventory)
            entries[old.name] = entry._replace(preset=old.preset, inventory=old.inventory) if is_bare else entry
        elif nodes or pools or (not (old.nodes or old.pools) and (old.preset or old.inventory)):
            entries[old.name] = old._replace(
                nodes=nodes, pools=pools, home=old.home and not any(each.home for each in head.clusters)
            )
    return head._replace(clusters=tuple(entries.values()))


def _missing_charts(revisions: Revisions) -> Iterator[str]:
    """A notice for each listed chart that this change removes. Any other path without a chart raises ConfigError."""
    config = revisions.head_config
    for entry in config.charts or ():
        pattern = join(entry.path, "Chart.yaml")
        if revisions.head.glob(pattern):
            continue
        if not revisions.tip.glob(pattern):
            raise ConfigError(
                config.path, entry.line, f'no chart is at "{entry.path}"; correct the path or remove the entry'
            )
        if revisions.changed.touches(entry.path):
            yield f"{code(config.path)} still lists {code(entry.path)}, which this change removes."
