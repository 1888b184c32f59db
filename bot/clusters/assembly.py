"""Combine observed nodes and declared pools into one cluster."""

from collections.abc import Sequence
from dataclasses import replace

from bot.clusters.inventory import Inventory, merged
from bot.clusters.nomad import cluster_of
from bot.clusters.platforms import pool_of
from bot.nomad.clients import NODE_KEYS, Client, NomadCluster
from bot.placement.cluster.entries import state_of
from bot.placement.cluster.index import Index
from bot.placement.cluster.nodes import UNLISTED, Cluster, Node, Pool
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.labels import CONTROL_PLANE

# EKS, GKE and AKS run the ExtendedResourceToleration admission plugin, and their nodes have such labels.
_MANAGED = (
    "eks.amazonaws.com/",
    "topology.k8s.aws/",
    "cloud.google.com/",
    "kubernetes.azure.com/",
    "karpenter.",
)


def assemble(name: str, inventories: Sequence[Inventory], platform: str | None = None) -> Cluster | NomadCluster:
    """The cluster of these inventories. A pool counts as a node if it has no observed nodes or can grow."""
    whole = merged(inventories)
    if whole.clients:
        return cluster_of(name, whole)
    observed = Index({node.name: node for node in whole.nodes}.values())
    pools = [pool_of(declared, platform) for declared in whole.declarations]
    paired = tuple((pool, _members(pool, observed)) for pool in pools)
    added = [pool.node for pool, members in paired if (pool.elastic or not members) and pool.node.size != 0]
    keys = {*observed.keys, *(key for pool in pools for key in pool.node.labels)}
    settings = {each.pod_security for each in whole.declarations if CONTROL_PLANE in each.labels}
    return Cluster(
        name,
        (*observed.nodes, *added),
        pools=paired,
        state=replace(
            state_of(whole.entries, whole.taken), pod_security=settings.pop() if len(settings) == 1 else None
        ),
        knows_taints=whole.knows_taints
        and (bool(whole.nodes) or not any(each.hides_taints for each in whole.declarations)),
        tolerates_resources=any(key.startswith(_MANAGED) for key in keys),
        notes=whole.notes,
    )


def with_unlisted_nodes(cluster: Cluster | NomadCluster) -> Cluster | NomadCluster:
    """The cluster with any number of further nodes, of which nothing is known."""
    if isinstance(cluster, Cluster):
        return replace(cluster, nodes=(*cluster.nodes, UNLISTED), knows_taints=False)
    unlisted = Client(UNLISTED.name, dict.fromkeys(NODE_KEYS, UNKNOWN), maybe=("",), declared=True)
    return replace(cluster, clients=tuple(sorted((*cluster.clients, unlisted), key=lambda each: each.name)))


def _members(pool: Pool, observed: Index) -> tuple[Node, ...]:
    nodes = observed.all if pool.members else 0
    for requirement in pool.members:
        nodes &= observed.known_to_meet(requirement)
    return tuple(observed.members(nodes))
