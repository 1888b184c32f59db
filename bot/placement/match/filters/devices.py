"""DynamicResources: the nodes whose drivers offer the classes of device that a pod claims."""

from collections.abc import Iterator
from dataclasses import replace

from bot.placement.cluster.devices import DeviceClass, DeviceRequest
from bot.placement.cluster.index import Index
from bot.placement.cluster.state import ClusterState, keys_named
from bot.placement.match.filters import Reason, Refusal
from bot.placement.pod.constraints import UNKNOWN, is_made_up
from bot.placement.pod.workloads import Workload
from bot.scheduling import Doubt, Nodes, positions

_IMPLICIT = "deviceclass.resource.kubernetes.io/"  # every class serves the extended resource of its own name


def with_served_resources(workload: Workload, state: ClusterState) -> Workload:
    """The workload, with the extended resources that a DeviceClass serves taken out of its requests."""
    served = frozenset(name for name in workload.resources.devices if _class_serving(name, state))
    return replace(workload, resources=replace(workload.resources, served=served)) if served else workload


def refusals(workload: Workload, state: ClusterState, index: Index) -> Iterator[Refusal]:
    for subject, request in _requests(workload, state):
        if (nodes := _offering(request, state, index)) is not None:
            nodes |= sum(1 << at for at, node in enumerate(index.nodes) if node.allocatable.get(subject))
            clause, private = f"have no device of the class `{request.device_class}`", f"have no device for `{subject}`"
            yield Refusal(Reason.DEVICE, index.all & ~nodes & ~index.pools, clause, private, subject=subject)


def doubts(workload: Workload, state: ClusterState, index: Index) -> Iterator[Doubt]:
    for _, request in _requests(workload, state):
        found = state.device_classes.get(request.device_class)
        if _offering(request, state, index) is None:
            yield Doubt(index.all, "its resource claims are not checked")
        elif request.is_selective or (found and (found.is_selective or not found.driver)):
            yield Doubt(index.all, "what its device selectors decide is not checked")
        else:
            yield Doubt(index.pools, "the inventory does not tell which devices a new node has")


def most_pods(workload: Workload, state: ClusterState, index: Index, nodes: Nodes) -> Iterator[tuple[str, int]]:
    """Each claim that is made anew for every pod, with the most pods that the devices of these nodes can serve."""
    for subject, request in _requests(workload, state):
        driver = state.device_classes.get(request.device_class, DeviceClass()).driver
        is_own = subject in (*workload.resources.templates, *workload.resources.served)
        if not (is_own and driver and request.devices > 0 and "device_slices" in state.listed) or nodes & index.pools:
            continue
        names = {"", *(index.names[at] for at in positions(nodes))}
        slices = [each for each in state.device_slices.values() if each.driver == driver and each.node in names]
        has_plugin = any(each.allocatable.get(subject) for each in index.members(nodes))
        if slices and not has_plugin and all(each.node and each.devices is not None for each in slices):
            yield subject, sum((each.devices or 0) // request.devices for each in slices)


def _class_serving(resource: str, state: ClusterState) -> str:
    if resource.startswith(_IMPLICIT):
        return resource.removeprefix(_IMPLICIT)
    return next((name for name, each in state.device_classes.items() if each.resource == resource), "")


def _requests(workload: Workload, state: ClusterState) -> Iterator[tuple[str, DeviceRequest]]:
    """Each request with the claim or the extended resource that makes it."""
    resources = workload.resources
    yield from ((name, DeviceRequest(_class_serving(name, state))) for name in sorted(resources.served))
    for name in resources.claims:
        objects = state.device_templates if name in resources.templates else state.device_claims
        keys = keys_named(objects, workload.namespace, name)
        yield from ((name, each) for each in (objects[keys[0]] if len(keys) == 1 else [DeviceRequest(UNKNOWN)]))


def _offering(request: DeviceRequest, state: ClusterState, index: Index) -> Nodes | None:
    """The nodes that may have a device for the request, or None if the inventory does not tell."""
    found = state.device_classes.get(request.device_class)
    if found is None:
        return 0 if state.lacks("device_classes", request.device_class) and not state.has_unrendered else None
    is_being_installed = found.is_new and all(each.driver != found.driver for each in state.device_slices.values())
    if "device_slices" not in state.listed or is_being_installed or is_made_up(request.device_class):
        return None
    nodes = 0
    for each in state.device_slices.values():
        if each.driver and found.driver in ("", each.driver):
            nodes |= 1 << index.positions[each.node] if each.node in index.positions else 0 if each.node else index.all
    return nodes
