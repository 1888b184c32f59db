"""Nodes, classes, volumes, claims, limits and pods, as `kubectl get` prints them in YAML or JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

from bot.clusters.documents import ENTRY, is_node
from bot.clusters.inventory import File, Inventory, is_true
from bot.clusters.taints import BadEntry, taints
from bot.placement.cluster.entries import entry_of
from bot.placement.cluster.nodes import NOT_READY, UNREACHABLE, Node
from bot.placement.pod.parsing import labels
from bot.placement.pod.quantities import amounts
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.words import nearest


def read(file: File) -> Inventory | None:
    items = [item for document in file.documents for item in _items(document)]
    if any("items" in as_map(each) and not as_map(each)["items"] for each in file.documents) and not items:
        raise BadEntry("the list has no nodes")
    for kind in {as_text(as_map(item).get("kind")) for item in items} - {"Node"}:
        if nearest(kind, ["Node"], 0.75):
            raise BadEntry(f'unknown kind "{kind}"; did you mean "Node"?')
    nodes = [item for item in items if is_node(as_map(item))]
    if nodes and not all(as_map(item).get("kind") for item in items):
        raise BadEntry("it holds something that is no Kubernetes object; is the file cut short?")
    # What stands beside NodePools is part of their deployment, and no list of all that the cluster has.
    has_pools = any(as_map(item).get("kind") == "NodePool" for item in items) and not nodes
    found = inventory_of(item for item in items if not has_pools or as_map(item).get("kind") == "RuntimeClass")
    return found if found.nodes or found.entries else None


def inventory_of(objects: Iterable[Any]) -> Inventory:
    """The inventory of these Kubernetes objects, which may be trimmed already."""
    nodes: list[Node] = []
    entries: dict[str, list[Raw]] = {}
    for raw in map(as_map, objects):
        if is_node(raw):
            nodes.append(_node(raw))
        elif found := raw.get(ENTRY) or entry_of(raw):
            entries.setdefault(found[0], []).append(found[1])
    return Inventory(tuple(nodes), entries=entries)


def _items(document: Any) -> Iterator[Any]:
    if isinstance(document, list):
        yield from document
    elif "items" not in as_map(document):
        yield document
    elif not as_text(document.get("kind")).endswith("List"):
        # kubectl prints the keys in alphabetical order.
        raise BadEntry("the file is cut short: `kind: List` does not follow its items")
    else:
        # The API server leaves the kind out of the items of a NodeList.
        kind = {"kind": document["kind"].removesuffix("List")}
        yield from (kind | dict(item) for item in as_maps(document["items"]))


def _node(raw: Raw) -> Node:
    metadata, spec = as_map(raw, "metadata"), as_map(raw, "spec")
    name = as_text(metadata.get("name"))
    if not name:
        raise BadEntry("a Node has no name; is the file cut short?")
    if not isinstance(metadata.get("labels") or {}, dict):
        raise BadEntry(f"node {name}: its labels must be a map")
    try:
        found = taints(spec.get("taints"))
    except BadEntry as error:
        raise BadEntry(f"node {name}: {error}") from None
    conditions = as_maps(as_map(raw, "status").get("conditions"))
    down = any(each.get("type") == "Ready" and not is_true(each.get("status")) for each in conditions)
    # The scheduler reads taints alone, but a controller taints a node within seconds of its going down.
    if down and not any(each.key in (NOT_READY.key, UNREACHABLE.key) for each in found):
        found += (NOT_READY,)
    allocatable = amounts(as_map(raw, "status").get("allocatable"))
    return Node(
        name, labels(metadata.get("labels")), found, is_true(spec.get("unschedulable")), allocatable=allocatable
    )
