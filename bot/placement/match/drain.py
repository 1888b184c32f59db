"""A cluster once some nodes are drained.

As after `kubectl drain`, the nodes stay in the cluster, so they still count as domains of a spread constraint.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from bot.placement.cluster.index import index_of
from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.pods import own_pods
from bot.placement.cluster.references import claims_of, distinct_replicas
from bot.placement.cluster.running import RunningPods, pod_index
from bot.placement.cluster.state import BUILT_IN_PRIORITIES, Pod
from bot.placement.match.budgets import Blocker, blocker_of
from bot.placement.match.filters import DOWN, Reason
from bot.placement.match.filters.volumes import bind
from bot.placement.match.verdict import match_nodes, possible_nodes
from bot.placement.pod.constraints import Placement
from bot.placement.pod.resources import Resources
from bot.placement.pod.storage import LOCAL_DRIVER, Claim
from bot.placement.pod.workloads import Workload
from bot.scheduling import Nodes, positions

# The DaemonSet controller puts this label on its pods.
_DAEMON_LABEL = "pod-template-generation"


class Drain(NamedTuple):
    cluster: Cluster  # with the evicted pods on their new nodes
    moved: tuple[Pod, ...] = ()
    pending: tuple[Pod, ...] = ()  # the evicted pods that get no node
    foreign: int = 0  # how many of those the repository does not deploy


def drain(cluster: Cluster, names: Collection[str]) -> Drain:
    """Evict the pods of these nodes. Each takes room from the next; those with the least choice go first."""
    nodes = tuple(node._replace(drained=True) if node.name in names else node for node in cluster.nodes)
    pods, owners = cluster.state.pods, _owners(cluster)
    evicted = [
        (pod, _as_workload(pod, owners.get(at)))
        for at, pod in enumerate(pods)
        if pod.node in names and not _ends_with_its_node(pod, owners.get(at), cluster)
    ]
    staying = tuple(pod for pod in pods if pod.node not in names)
    left = replace(cluster, nodes=nodes, state=replace(cluster.state, pods=staying), _derived={})

    def urgency(each: tuple[Pod, Workload]) -> tuple[int, ...]:
        pod, workload = each
        return -pod.priority, match_nodes(workload, left).nodes.bit_count(), -pod.requests.get("memory", 0)

    moved, pending, foreign = [], [], 0
    for pod, workload in sorted(evicted, key=urgency):
        if node := _new_node(workload, left):
            moved.append(pod)
            left = left.with_state(replace(left.state, pods=(*left.state.pods, pod._replace(node=node))))
        else:
            pending.append(pod)
            foreign += not any(each.key == workload.key for each in owners.values())
    return Drain(left, tuple(moved), tuple(pending), foreign)


def blocked_on(cluster: Cluster, names: Collection[str]) -> Iterator[tuple[Workload, Blocker, bool]]:
    """Each workload that cannot be evicted and may be on those nodes, and whether it is there for certain."""
    pods, index = pod_index(cluster), index_of(cluster)
    for workload in cluster.state.deployed:
        if blocker := blocker_of(workload, cluster.state):
            running = {pods.pods[at].node for at in own_pods(workload, pods)}
            possible = {node.name for node in index.members(possible_nodes(workload, cluster))}
            if not (running or possible).isdisjoint(names):
                yield workload, blocker, bool(running) or possible <= set(names)


def doubt_after_drain(workload: Workload, cluster: Cluster) -> str:
    """Why it is unknown whether a node is left for the workload, if a drained one may have been its only one."""
    verdict = match_nodes(workload, cluster)
    if verdict.sure or workload.is_daemon or not verdict.despite(Reason.DRAINED, *DOWN) & verdict.index.drained:
        return ""
    return "; ".join(each.clause for each in verdict.doubts if not each.is_told)


def local_claims_at_risk(workload: Workload, cluster: Cluster) -> Iterator[Claim]:
    """Its claims whose data may lie on a drained node's own disk, where the inventory does not tell on which node."""
    state, index = cluster.state, index_of(cluster)
    if not match_nodes(workload, cluster).despite(Reason.DRAINED, *DOWN) & index.drained:
        return
    for replica in distinct_replicas(workload, state):
        for claim, _, has_volume, _ in bind(claims_of(workload, state, replica), state, index):
            storage_class = state.class_of(claim)
            driver = storage_class.provisioner if storage_class else claim.storage_class or ""
            if claim.name and not has_volume and LOCAL_DRIVER.search(driver):
                yield claim


def _owners(cluster: Cluster) -> dict[int, Workload]:
    """The deployed workload of each running pod that has one, by the pod's position."""
    index = pod_index(cluster)
    return {at: each for each in cluster.state.deployed for at in own_pods(each, index, strictly=True)}


def _ends_with_its_node(pod: Pod, owner: Workload | None, cluster: Cluster) -> bool:
    """Whether it is a DaemonSet's or a static pod, which nothing starts elsewhere. Older inventories have no kinds."""
    if owner:
        return owner.is_daemon
    if pod.controller:
        return pod.controller == "DaemonSet"
    twins = (cluster.state.pods[at] for at in pod_index(cluster).by_name[pod.name])
    is_everywhere = {each.node for each in twins} >= {node.name for node in cluster.nodes if not node.is_pool}
    is_critical = pod.priority == BUILT_IN_PRIORITIES["system-node-critical"].value
    return is_everywhere or is_critical or _DAEMON_LABEL in pod.labels or pod.name.endswith(f"-{pod.node}")


def _as_workload(pod: Pod, owner: Workload | None) -> Workload:
    """The pod's successor. Without an owner its selectors are unknown, and so it is taken to have none."""
    known = owner or Workload(
        "Pod",
        pod.name,
        f"Pod/{pod.name}",
        Placement(pod_anti_affinity=pod.anti_affinity),
        namespace=pod.namespace,
        pod_labels=pod.labels,
        host_ports=pod.host_ports,
        resources=Resources(overhead=pod.requests),
        unknown=("tolerations",),
    )
    return replace(known, claims=pod.claims, claim_templates=()) if pod.claims else known


def _new_node(workload: Workload, cluster: Cluster) -> str | None:
    """The fitting node with the most free memory. A pool comes last, since it has to grow first."""
    running = RunningPods(cluster)
    verdict = match_nodes(workload, cluster, running)
    nodes: Nodes = verdict.nodes or (verdict.despite(Reason.TAINT) if "tolerations" in workload.unknown else 0)
    choices = positions(nodes & ~verdict.index.pools or nodes)
    best = max(choices, key=lambda at: running.free(at, "memory") or 0, default=None)
    return None if best is None else verdict.index.nodes[best].name
