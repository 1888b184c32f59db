"""Find the inventories of a repository, and guess which of them describe one cluster."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bot.clusters.assembly import assemble
from bot.clusters.formats import read_inventory
from bot.clusters.inventory import File, Inventory
from bot.git import Tree
from bot.support.errors import FileError
from bot.support.shapes import as_text

_CANDIDATE = re.compile(r"\.(ya?ml|json|tfstate|txt)$")
_EXCLUDED = re.compile(r"(^|/)(templates|tests?|testdata|fixtures|examples?|docs?|node_modules|vendor|patches)/|values")
_MARKS = re.compile(r"""kind"?: *"?Node|(?m:^(nodes|pools|machine):|^NAME +STATUS)|"(format|terraform)_version\"""")
_GENERIC = re.compile(r"(?i)(node|pool|inventor|snapshot|terraform|state|talconfig|talos|cluster|infra|karpenter)\w*")


@dataclass
class Found:
    name: str
    nodes: dict[str, Inventory] = field(default_factory=dict)  # by path
    pools: dict[str, Inventory] = field(default_factory=dict)

    @property
    def is_partial(self) -> bool:
        """Whether it is only NodePools. Karpenter itself runs on nodes that none of them declares."""
        platforms = {one.platform for each in self.pools.values() for one in each.declarations}
        return not self.nodes and platforms == {"karpenter"}

    def has_nodes_of(self, pools: Inventory) -> bool:
        return any(members for _, members in assemble(self.name, [*self.nodes.values(), pools]).pools)


def find_clusters(tree: Tree) -> list[Found]:
    files = list(_inventories(tree))
    clusters: dict[str, Found] = {}
    for file, inventory in files:
        if inventory.nodes:
            name = _name(file.path)
            clusters.setdefault(name, Found(name)).nodes[file.path] = inventory
    # Machine configs beside a talconfig.yaml were generated from it.
    has_talconfig = any("clusterName" in file.first for file, inventory in files if not inventory.nodes)
    for file, inventory in files:
        if not inventory.nodes and not (has_talconfig and "machine" in file.first):
            by_folder = "machine" in file.first or any(each.platform == "karpenter" for each in inventory.declarations)
            name = _slug(as_text(file.first.get("clusterName"))) or _name(file.path, by_folder)
            name = next((each.name for each in clusters.values() if each.has_nodes_of(inventory)), name)
            clusters.setdefault(name, Found(name)).pools[file.path] = inventory
    return list(clusters.values())


def _inventories(tree: Tree) -> Iterator[tuple[File, Inventory]]:
    for path in sorted(tree.files):
        if _CANDIDATE.search(path) and not _EXCLUDED.search(path):
            with suppress(FileError):
                file = File(path, tree.read)
                if _MARKS.search(file.text) and ((found := read_inventory(file)).nodes or found.declarations):
                    yield file, found


def _name(path: str, by_folder: bool = False) -> str:
    """A cluster name from the file's name, or from the nearest folder whose name is less generic than "nodes"."""
    parts = PurePosixPath(path).with_suffix("").parts[: -1 if by_folder else None]
    names = (_slug(re.sub(r"[-_.](nodes|pools)$|^(nodes|pools)[-_.]", "", part)) for part in reversed(parts))
    return next((name for name in names if name and not _GENERIC.fullmatch(name)), "home")


def _slug(name: str) -> str:
    return "" if "$" in name else re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")
