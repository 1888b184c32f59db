"""Read inventory files into clusters."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from bot.clusters import autoscalers
from bot.clusters.assembly import assemble, with_unlisted_nodes
from bot.clusters.formats import cluster_api, eksctl, read_inventories, talos
from bot.clusters.inventory import File, Inventory, files_below
from bot.clusters.presets import PRESETS
from bot.config import NAME, ClusterConfig
from bot.git import Tree
from bot.model.options import LiveCluster, Options
from bot.nomad.clients import NomadCluster
from bot.placement.cluster.entries import STATE_KINDS
from bot.placement.cluster.nodes import Cluster
from bot.support.cache import Cache
from bot.support.errors import ClusterUnreachable, FileError

_log = logging.getLogger(__name__)


def load_cluster(entry: ClusterConfig, tree: Tree, options: Options) -> Cluster | NomadCluster | None:
    """The cluster that a config entry describes, or None if the entry names no inventory.

    Raises FileError, or ClusterUnreachable for a live inventory.
    """
    # The command line may put a context in place of any cluster's inventory. On the server, the config must ask for it.
    names = [entry.inventory] if options.restrict_hosts else [entry.inventory, entry.name]
    live = next((options.live[name] for name in names if name and name in options.live), None)
    if not (entry.nodes or entry.pools or entry.preset or entry.inventory or live):
        return None
    files: list[str] = []
    private = bool(entry.inventory or (live and options.restrict_hosts))
    if live:
        inventories, entry = [_live(entry, live, options)], entry._replace(nodes=())
    else:
        inventories = [_granted(entry, options.inventories)] if entry.inventory else []
    inventories += _in_repository(entry, tree, files)
    if entry.preset and not inventories:
        inventories.append(PRESETS[entry.preset])
    cluster = assemble(entry.name, inventories, entry.preset)
    if not cluster.size:
        raise FileError(
            files[0] if files else NAME, None, f"cluster {entry.name} has no node, and no pool that can have one"
        )
    if entry.partial and not live:
        cluster = with_unlisted_nodes(cluster)
    if isinstance(cluster, Cluster):
        cluster = replace(cluster, keep_off=entry.keep_off)
    return replace(cluster, private=private, files=tuple(dict.fromkeys(files)))


def read_files(paths: Iterable[str]) -> list[Inventory]:
    """The inventories in files on this machine."""

    def below(folder: str) -> list[str]:
        return sorted(each.as_posix() for each in Path(folder).rglob("*") if each.is_file())

    return read_inventories([File(path, read_file, below) for path in paths])


def read_file(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(path, None, (error.strerror or "cannot be read").lower()) from None


def _in_repository(entry: ClusterConfig, tree: Tree, files: list[str]) -> list[Inventory]:
    def read(path: str) -> bytes:
        files.append(path)
        return tree.read(path)

    def below(folder: str) -> list[str]:
        files.append(folder)  # so that a file which leaves it counts as a change
        return files_below(tree, folder)

    found: dict[str, File] = {}
    for pattern in dict.fromkeys((*entry.nodes, *entry.pools)):
        matched = [File(path, read, below) for path in tree.glob(pattern)]
        if not matched:
            raise FileError(pattern, None, f"no such file; {NAME}:{entry.line} names it for cluster {entry.name}")
        # A folder of NodePools also holds their node classes and a kustomization.
        kinds = (
            "Node",
            *autoscalers.KINDS,
            *eksctl.KINDS,
            *cluster_api.KINDS,
            "RuntimeClass",
            "ControlPlane",
            *talos.KINDS,
            *(STATE_KINDS if pattern in entry.nodes else ()),
        )
        wanted = [file for file in matched if not file.holds_only_other_kinds(kinds)] or matched
        found |= {file.path: file for file in wanted}
    return read_inventories(list(found.values()))


def _live(entry: ClusterConfig, live: LiveCluster, options: Options) -> Inventory:
    from bot.clusters.live import observe  # it brings TLS and an HTTP client

    # Only the server caches it: on the command line, the same context name may mean another cluster next time.
    is_cached = options.restrict_hosts and not options.reread_live
    directory = options.cache_dir / "live" if options.cache_dir and is_cached else None
    try:
        return observe(live, cache=Cache(directory) if directory else None)
    except ClusterUnreachable as error:
        if not options.restrict_hosts:
            raise
        # The cause can hold the cluster's address.
        _log.error("inventory %s cannot be read: %s", entry.inventory or entry.name, error)
        raise ClusterUnreachable("the log of the bot says why") from None


def _granted(entry: ClusterConfig, granted: Mapping[str, Path]) -> Inventory:
    if not entry.inventory or entry.inventory not in granted:
        cause = f'no inventory "{entry.inventory}" is granted to this repository; ask the operator of the bot'
        raise FileError(NAME, entry.line, cause)
    try:
        (inventory,) = read_files([str(granted[entry.inventory])])
    except FileError as error:
        # The cause can quote the file, which the repository's readers may not see.
        _log.error("inventory %s cannot be used: %s", entry.inventory, error)
        cause = f'the inventory "{entry.inventory}" on the server cannot be used; the log of the bot says why'
        raise FileError(NAME, entry.line, cause) from None
    return inventory._replace(declarations=tuple(each._replace(path="") for each in inventory.declarations))
