"""TOPF's `topf.yaml`, with the Talos patches in the folders `all`, `ROLE` and `node/HOST`."""

from bot.clusters.formats.talos import GENERATED
from bot.clusters.formats.talos_layers import TalosLayer, layered
from bot.clusters.inventory import Declaration, File, Inventory
from bot.clusters.taints import BadEntry
from bot.git.tree import join
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_maps, as_text


def is_topf(file: File) -> bool:
    nodes = as_maps(file.first.get("nodes"))
    return "clusterName" in file.first and bool(nodes) and all({"host", "role"} <= each.keys() for each in nodes)


def read(file: File) -> Inventory | None:
    if not is_topf(file):
        return None
    return Inventory(declarations=tuple(_machine(file, node) for node in as_maps(file.first["nodes"])))


def _machine(file: File, node: Raw) -> Declaration:
    host, role = as_text(node["host"]), as_text(node["role"])
    root = join(file.folder, as_text(file.first.get("patchesDir")))
    paths = [path for each in ("all", role, f"node/{host}") for path in file.below(join(root, each))]
    # `host` is only a name for TOPF, until a patch makes it the host name.
    layers = [
        TalosLayer(file.other(path).replacing(r"\{\{-? *\.Node\.Host *-?\}\}", host))
        for path in paths
        if _is_patch(path)
    ]
    try:
        found = layered(
            {"machine": {"type": role.replace("-", "")}, "cluster": GENERATED}, [each.readings for each in layers], host
        )
    except BadEntry as error:
        raise BadEntry(f"node {host}: {error}") from None
    return found._replace(size=1, line=file.line_of_name(host))


def _is_patch(path: str) -> bool:
    return path.removesuffix(".tpl").endswith((".yaml", ".yml"))
