"""Read inventory files into clusters."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from bot.clusters.inventory import File, Inventory
from bot.config import NAME, ClusterConfig
from bot.git import Tree
from bot.placement.nodes import Cluster
from bot.support.errors import FileError

log = logging.getLogger(__name__)


def load_cluster(entry: ClusterConfig, tree: Tree, granted: Mapping[str, Path]) -> Cluster | None:
    """The cluster that a config entry describes, or None if the entry names no inventory. Raises FileError."""
    if not (entry.nodes or entry.pools or entry.preset or entry.inventory):
        return None
    from bot.clusters.assembly import assemble
    from bot.clusters.presets import PRESETS

    files: list[str] = []
    inventories = [_granted(entry, granted)] if entry.inventory else []
    inventories += _in_repository(entry, tree, files)
    if entry.preset and not inventories:
        inventories.append(PRESETS[entry.preset])
    cluster = assemble(entry.name, inventories, entry.preset)
    if not cluster.nodes:
        raise FileError(
            files[0] if files else NAME, None, f"cluster {entry.name} has no node, and no pool that can have one"
        )
    return replace(
        cluster,
        keep_off=entry.keep_off,
        private=bool(entry.inventory),
        files=tuple(dict.fromkeys(files)),
    )


def read_files(paths: Iterable[str]) -> list[Inventory]:
    """The inventories in files on this machine."""
    from bot.clusters.formats import read_inventory

    return [read_inventory(File(path, read_file)) for path in paths]


def read_file(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(path, None, (error.strerror or "cannot be read").lower()) from None


def _in_repository(entry: ClusterConfig, tree: Tree, files: list[str]) -> Iterator[Inventory]:
    from bot.clusters.formats import read_inventory

    def read(path: str) -> bytes:
        files.append(path)
        return tree.read(path)

    for pattern in dict.fromkeys((*entry.nodes, *entry.pools)):
        matched = [File(path, read) for path in tree.glob(pattern)]
        if not matched:
            raise FileError(pattern, None, f"no such file; {NAME}:{entry.line} names it for cluster {entry.name}")
        # A folder of NodePools also holds their node classes and a kustomization.
        wanted = [file for file in matched if not file.holds_other_objects] or matched
        yield from map(read_inventory, wanted)


def _granted(entry: ClusterConfig, granted: Mapping[str, Path]) -> Inventory:
    if not entry.inventory or entry.inventory not in granted:
        cause = f'no inventory "{entry.inventory}" is granted to this repository; ask the operator of the bot'
        raise FileError(NAME, entry.line, cause)
    try:
        (inventory,) = read_files([str(granted[entry.inventory])])
    except FileError as error:
        # The cause can quote the file, which the repository's readers may not see.
        log.error("inventory %s cannot be used: %s", entry.inventory, error)
        cause = f'the inventory "{entry.inventory}" on the server cannot be used; the log of the bot says why'
        raise FileError(NAME, entry.line, cause) from None
    return inventory._replace(declarations=tuple(each._replace(path="") for each in inventory.declarations))
