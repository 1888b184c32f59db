"""Combine observed nodes, declared pools and the pools that the repository deploys into one cluster."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from bot.clusters import autoscalers, pools
from bot.clusters.inventory import Declaration, Inventory, merged
from bot.clusters.nomad import cluster_of
from bot.clusters.platforms import NODE_POOL, PLATFORMS, pool_of
from bot.clusters.taints import BadEntry
from bot.nomad.clients import NODE_KEYS, Client, NomadCluster
from bot.placement.cluster.entries import state_of
from bot.placement.cluster.index import Index
from bot.placement.cluster.nodes import UNLISTED, Cluster, Node, Pool
from bot.placement.cluster.state import ClusterState
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.labels import CONTROL_PLANE
from bot.placement.pod.workloads import Raw
from bot.support.memo import memoized

_GENERATED_SUFFIX = r"(-?\d{18}[0-9a-f]{8})?"  # what Terraform adds to a name that is given as a prefix


def assemble(name: str, inventories: Sequence[Inventory], platform: str | None = None) -> Cluster | NomadCluster:
    whole = merged(inventories)
    if whole.clients:
        return cluster_of(name, whole)
    observed = tuple({node.name: node for node in whole.nodes}.values())
    marked = _marked(observed)
    # A file that declares a pool says more than the cluster's own account of it.
    written = {each.name for one in inventories if not one.nodes for each in one.declarations}
    declared = [each for one in inventories for each in one.declarations if not (one.nodes and each.name in written)]
    declared += _implied(marked - {each.platform for each in declared})
    state = state_of(whole.entries, whole.taken)
    running = _controllers({each.name for each in state.pods})
    declared += (pools.unseen(name) for name in running if all(each.platform != name for each in declared))
    platforms = [PLATFORMS[each] for each in {*marked, platform, *(each.platform for each in declared)} if each]
    settings = {each.pod_security for each in declared if CONTROL_PLANE in each.labels}
    state = replace(
        state,
        pod_security=settings.pop() if len(settings) == 1 else None,
        plugins=frozenset(plugin for each in platforms for plugin in each.plugins),
        knows_plugins=any(each.is_managed for each in platforms),
        fargate=tuple(one for each in declared for one in each.selects),
    )
    cluster = Cluster(
        name,
        observed,
        state=state,
        knows_taints=whole.knows_taints and (bool(observed) or not any(each.hides_taints for each in declared)),
        observed=observed,
        declared=tuple(pool_of(each, platform) for each in declared),
        notes=whole.notes,
    )
    return _with_pools(cluster)


def with_deployed_pools(cluster: Cluster) -> Cluster:
    """The cluster with the NodePools and autoscalers of its state."""
    return cluster if _deployed(cluster.state) == cluster.deployed_pools else _with_pools(cluster)


def with_unlisted_nodes(cluster: Cluster | NomadCluster) -> Cluster | NomadCluster:
    """The cluster with any number of further nodes, of which nothing is known."""
    if isinstance(cluster, Cluster):
        return _with_pools(replace(cluster, declared=(*cluster.declared, Pool(UNLISTED)), knows_taints=False))
    unlisted = Client(UNLISTED.name, dict.fromkeys(NODE_KEYS, UNKNOWN), maybe=("",), declared=True)
    return replace(cluster, clients=tuple(sorted((*cluster.clients, unlisted), key=lambda each: each.name)))


def _with_pools(cluster: Cluster) -> Cluster:
    """A pool counts as a node if it has no observed nodes or can grow."""
    state = cluster.state
    _, gone, controllers = basis = _deployed(state)
    written, former = (_declarations(each) for each in (state.node_pools, state.former_pools))
    deployed = {name: pool_of(each) for name, each in written.items()}
    listed = [each for each in cluster.declared if each.node.name not in {*deployed, *gone}]
    seen = [each for each in (*listed, *deployed.values()) if each.node is UNLISTED or not each.node.doubt]
    names = {each.node.name for each in seen}
    owned = ((node, node.labels.get(NODE_POOL, "")) for node in cluster.observed)
    observed = [
        _replaced(node, written[name], former.get(name)) if name in written else node
        for node, name in owned
        if name not in gone and not (name in written and _is_ruled_out(node, written[name]))
    ]
    unseen = {each.platform: each for each in listed if each not in seen}
    unseen |= {name: pool_of(pools.unseen(name)) for name in controllers if all(e.platform != name for e in listed)}
    unseen = {name: each for name, each in unseen.items() if not _are_in_sight(name, seen)}
    if any(each.labels[NODE_POOL] not in names for each in observed if NODE_POOL in each.labels):
        unseen["karpenter"] = pool_of(pools.unseen("karpenter"))
    index = Index(observed)
    paired = tuple((pool, _members(pool, index)) for pool in (*seen, *unseen.values()))
    added = [pool.node for pool, members in paired if (pool.elastic or not members) and pool.node.size != 0]
    starting = {node.name: pool.startup_taints for pool, members in paired for node in members if pool.startup_taints}
    nodes = (
        each._replace(taints=tuple(one for one in each.taints if one not in starting[each.name]))
        if each.name in starting
        else each
        for each in index.nodes
    )
    return replace(cluster, nodes=(*nodes, *added), pools=paired, deployed_pools=basis, _derived={})


def _are_in_sight(platform: str, seen: Sequence[Pool]) -> bool:
    """Whether these pools are those of the platform's autoscaler. The cluster autoscaler's are of other platforms."""
    declared = {each.platform for each in seen}
    if platform == "autoscaler":
        return bool(declared - {platform, "karpenter", "eks-auto", "fargate"})
    return platform == "karpenter" and platform in declared


@memoized
def _deployed(state: ClusterState) -> tuple[object, set[str], list[str]]:
    """The NodePools that the repository deploys, the names of those that it drops, and its autoscalers."""
    gone = {name for section, name in state.gone if section == "node_pools"}
    return state.node_pools, gone, _controllers({each.name for each in state.deployed})


def _controllers(names: Collection[str]) -> list[str]:
    text = " ".join(names)
    return [name for name, each in PLATFORMS.items() if each.controller and each.controller in text]


def _declarations(objects: Mapping[str, Raw]) -> dict[str, Declaration]:
    found: dict[str, Declaration] = {}
    for name, raw in objects.items():
        with suppress(BadEntry):  # the API server refuses it too
            found |= {each.name: each for each in autoscalers.declared(raw["kind"], name, raw.get("spec") or {})}
    return found


def _is_ruled_out(node: Node, pool: Declaration) -> bool:
    """Whether the NodePool's requirements no longer allow the node, so that Karpenter launches another kind."""
    asked = (each for each in pool.implied if each.key in node.labels)
    return pool.size != 0 and not all(each.matches(node.labels[each.key]) for each in asked)


def _replaced(node: Node, pool: Declaration, former: Declaration | None) -> Node:
    """Karpenter replaces a node that differs from its NodePool."""
    dropped = former.labels.keys() - {each.key for each in pool.implied} if former and not pool.maybe else ()
    kept = {key: value for key, value in node.labels.items() if key not in dropped}
    own = (each for each in node.taints if each.key.startswith("node.kubernetes.io/"))
    return node._replace(labels={**kept, **pool.labels}, taints=(*pool.taints, *own))


def _marked(nodes: Iterable[Node]) -> set[str]:
    """The platforms that the labels of these nodes show."""
    labels = "\n" + "\n".join({f"{key}={value}" for node in nodes for key, value in node.labels.items()})
    return {name for name, each in PLATFORMS.items() if any(f"\n{mark}" in labels for mark in each.marks)}


def _implied(platforms: Collection[str | None]) -> Iterator[Declaration]:
    """The pools that a platform has even if no file declares them."""
    if "fargate" in platforms:
        yield pools.fargate("", UNKNOWN)
    if "gke-autopilot" in platforms:
        yield pools.provisioned("gke-autopilot")


def _members(pool: Pool, observed: Index) -> tuple[Node, ...]:
    nodes = observed.all if pool.members else 0
    for requirement in pool.members:
        pattern = re.escape(requirement.values[0]) + _GENERATED_SUFFIX
        values = () if requirement.on_field else observed.values(requirement.key)
        generated = tuple(each for each in values if re.fullmatch(pattern, each))
        nodes &= observed.known_to_meet(requirement._replace(values=generated or requirement.values))
    return tuple(observed.members(nodes))
