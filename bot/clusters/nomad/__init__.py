"""Nomad's inventories: the API's node objects, and the agent files of clients."""

from collections.abc import Sequence

from bot.clusters.inventory import File, Inventory
from bot.clusters.nomad import agent, api
from bot.config import NAME
from bot.nomad.clients import Client, NomadCluster
from bot.support.errors import FileError

_NO_META = (
    "its inventory is Nomad's list of nodes, which has no meta keys, attributes or volumes, so none was checked. "
    "`placement-bot snapshot --nomad` records them."
)


def read_clients(files: Sequence[File]) -> Inventory:
    """The clients in the files of one cluster. Agent files are read together, since one may hold shared settings."""
    observed = [client for file in files if not file.is_agent_file for client in api.read(file)]
    declared = agent.read([file for file in files if file.is_agent_file])
    is_list = any("meta." in each.maybe for each in observed)
    return Inventory(clients=(*observed, *declared), notes=(_NO_META,) * is_list)


def cluster_of(name: str, whole: Inventory) -> NomadCluster:
    """An observed node stands for the agent file of its name, and for one that names none."""
    if whole.nodes or whole.declarations:
        raise FileError(NAME, None, f"cluster {name} has both Nomad and Kubernetes nodes; list them as two clusters")
    observed: dict[tuple[str, str], Client] = {}
    for each in (each for each in whole.clients if not each.declared):
        observed[each.name, each.values["node.unique.id"]] = each
    names = {name for name, _ in observed}
    declared = [
        each for each in whole.clients if each.declared and each.name not in names and not (names and each.is_pool)
    ]
    clients = sorted([*observed.values(), *declared], key=lambda each: each.name)
    return NomadCluster(name, notes=whole.notes, clients=tuple(clients))
