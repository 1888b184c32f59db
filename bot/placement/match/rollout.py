"""Lay what a repository deploys over what a cluster's inventory lists."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.placement.cluster.entries import DEPLOYED_SECTIONS, Entries, state_of
from bot.placement.cluster.index import index_of
from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.pods import own_pods
from bot.placement.cluster.running import pod_index
from bot.placement.cluster.state import ClusterState, Pod
from bot.placement.match.filters.selectors import selected
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.workloads import Workload
from bot.support.memo import memoized

_OBJECTS = tuple(section.attribute for name, section in DEPLOYED_SECTIONS.items() if name != "pods")


def deployed_state(entries: Entries) -> ClusterState:
    """The state that these objects make by themselves. No kind is listed in full."""
    state = state_of({name: each for name, each in entries.items() if name != "pods"})
    classes = {name: each._replace(is_new=True) for name, each in state.device_classes.items()}
    return replace(state, device_classes=classes, listed=frozenset())


def laid_over(state: ClusterState, top: ClusterState) -> ClusterState:
    """The state with the objects and workloads of `top`. What is bound in the cluster stays as it is there."""
    objects: dict[str, Any] = {
        name: {**getattr(state, name), **own} for name in _OBJECTS if (own := getattr(top, name))
    }
    if top.claims:
        bound = ((key, state.claims.get(f"default{key}" if key[0] == "/" else key)) for key in top.claims)
        objects["claims"] |= {key: claim for key, claim in bound if claim and claim.is_bound}
    if top.volumes:
        objects["volumes"] |= {key: each for key in top.volumes if (each := state.volumes.get(key)) and each.claim}
    if top.implied_namespaces:
        objects["implied_namespaces"] = state.implied_namespaces | top.implied_namespaces
    if top.namespaces:
        objects["namespaces"] = _namespaces([state, top])
    for key in top.device_classes.keys() & state.device_classes.keys():
        objects["device_classes"][key] = top.device_classes[key]._replace(is_new=state.device_classes[key].is_new)
    running = _by_identity(state)
    is_there = all(running.get(each.identity) == each for each in top.deployed)
    if is_there and not top.has_unrendered and all(getattr(state, name) == each for name, each in objects.items()):
        return state  # the same object, so that what was worked out for it is kept
    own = {each.identity for each in top.deployed}
    deployed = (*(each for each in state.deployed if each.identity not in own), *top.deployed)
    return replace(state, **objects, deployed=deployed, has_unrendered=state.has_unrendered or top.has_unrendered)


def _namespaces(states: Sequence[ClusterState]) -> dict[str, dict[str, str]]:
    """The labels of each namespace. Those that several sources give it add up."""
    found: dict[str, dict[str, str]] = {}
    for name, labels in (item for each in states for item in each.namespaces.items()):
        found.setdefault(name, {}).update(labels)
    return found


@memoized
def _by_identity(state: ClusterState) -> dict[tuple[str, str], Workload]:
    return {each.identity: each for each in state.deployed}


def combined(states: Sequence[ClusterState]) -> ClusterState:
    """The objects and workloads of several sources as one state."""
    objects: dict[str, Any] = {
        name: {key: value for each in states for key, value in getattr(each, name).items()} for name in _OBJECTS
    }
    objects["namespaces"] = _namespaces(states)
    objects["implied_namespaces"] = frozenset(name for each in states for name in each.implied_namespaces)
    deployed = {workload.identity: workload for each in states for workload in each.deployed}
    return ClusterState(
        **objects, deployed=tuple(deployed.values()), has_unrendered=any(each.has_unrendered for each in states)
    )


def with_repository(cluster: Cluster, now: ClusterState, before: ClusterState | None = None) -> Cluster:
    """The cluster once it runs `now`. What only `before` has is gone, even where the inventory still lists it."""
    state = laid_over(cluster.state, now)
    dropped: list[Workload] = []
    if before:
        gone = {(name, key) for name in _OBJECTS for key in getattr(before, name).keys() - getattr(now, name).keys()}
        # A volume outlives its manifest while a claim holds it.
        gone = {(name, key) for name, key in gone if name != "volumes"}
        if _has_default_class(before) and not _has_default_class(now):
            gone.add(("storage_classes", ""))
        kept: dict[str, Any] = {name: _without(getattr(state, name), name, gone) for name in {name for name, _ in gone}}
        for name in before.namespaces.keys() & now.namespaces.keys():
            if removed := before.namespaces[name].keys() - now.namespaces[name].keys():
                labels = {key: value for key, value in state.namespaces[name].items() if key not in removed}
                kept["namespaces"] = {**kept.get("namespaces", state.namespaces), name: labels}
        old, new = ({each.identity: each for each in side.deployed} for side in (before, now))
        dropped = [each for each in before.deployed if each.identity not in new]
        added = frozenset(key for key in new if key not in old or not _is_alike(old[key], new[key]))
        former = tuple(each for each in before.deployed if each.identity in added or each.identity not in new)
        state = replace(state, **kept, gone=frozenset(gone), former=former, added=added, former_pools=before.node_pools)
    return cluster.with_state(replace(state, pods=_pods_after_rollout(cluster, state, dropped)))


def comparable(workload: Workload) -> Workload:
    """The workload without what changes with each release and means nothing to the scheduler."""
    return replace(workload, name="", template="", pod_labels=workload.stable_labels, problems=())


def _is_alike(one: Workload, other: Workload) -> bool:
    return one is other or comparable(one) == comparable(other)


def differ(one: ClusterState, other: ClusterState) -> bool:
    """Whether two deployed states can lead to different verdicts."""
    if any(getattr(one, name) != getattr(other, name) for name in _OBJECTS):
        return True
    first, second = ({each.identity: comparable(each) for each in side.deployed} for side in (one, other))
    return first != second


def is_independent(workload: Workload) -> bool:
    """Whether it asks nothing of other workloads: no host port, claim, parent, driver, or pod to join or avoid."""
    placements = (workload.placement, *workload.alternatives)
    has_terms = any(term.hard for each in placements for term in each.pod_affinity + each.pod_anti_affinity)
    has_volumes = workload.claims or workload.claim_templates or workload.volume_drivers
    return not (has_terms or has_volumes or workload.host_ports or workload.parent)


def same_for_independent(one: ClusterState, other: ClusterState) -> bool:
    """Whether an independent workload gets the same verdict in both. Only an anti-affinity of others can reach it."""
    first, second = (
        [comparable(each) for each in side.deployed if any(term.hard for term in each.placement.pod_anti_affinity)]
        for side in (one, other)
    )
    return first == second and all(getattr(one, name) == getattr(other, name) for name in (*_OBJECTS, "pods", "gone"))


def _has_default_class(state: ClusterState) -> bool:
    return any(each.is_default for each in state.storage_classes.values())


def _without(objects: Mapping[str, Any], section: str, gone: set[tuple[str, str]]) -> dict[str, Any]:
    return {key: value for key, value in objects.items() if (section, key) not in gone}


def _pods_after_rollout(cluster: Cluster, state: ClusterState, dropped: Sequence[Workload]) -> tuple[Pod, ...]:
    """The running pods, less the room that the deployed workloads give up. Room that they ask for anew is not taken."""
    pods = cluster.state.pods
    if not pods:
        return pods
    index, nodes = pod_index(cluster), index_of(cluster)
    changed: dict[int, Pod | None] = {at: None for each in dropped for at in own_pods(each, index)}
    for workload in (each for each in state.deployed if each.keeps_running):
        # Only its own name tells them for certain, since two workloads may have labels in common.
        own = sorted(own_pods(workload, index, strictly=True))
        allowed = selected(workload.placement, nodes) if own else 0
        wanted = match_nodes(workload, cluster).workload if own else workload
        for at in own:
            pod = pods[at]
            if pod.node in nodes.positions and not allowed >> nodes.positions[pod.node] & 1:
                changed[at] = None
            elif (smaller := _shrunk(pod, wanted)) != pod or at in changed:
                changed[at] = smaller
    for old in state.former:
        new = _by_identity(state).get(old.identity)
        if new and new.replicas < old.replicas:
            changed |= dict.fromkeys(sorted(own_pods(new, index))[new.replicas :])
    return tuple(filter(None, (changed.get(at, pod) for at, pod in enumerate(pods)))) if changed else pods


def _shrunk(pod: Pod, workload: Workload) -> Pod:
    asked = workload.resources.requests
    return pod._replace(
        requests={name: min(amount, asked.get(name, 0)) for name, amount in pod.requests.items()}
        if workload.resources.complete
        else pod.requests,
        host_ports=tuple(each for each in pod.host_ports if any(each[:2] == own[:2] for own in workload.host_ports)),
        anti_affinity=pod.anti_affinity if any(each.hard for each in workload.placement.pod_anti_affinity) else (),
    )
