"""What a cluster's admission makes of a pod's placement. `STEPS` lists the steps, in their order."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import islice, product
from operator import or_
from typing import Any, NamedTuple

from bot.placement.cluster.index import Index
from bot.placement.cluster.nodes import Taint
from bot.placement.cluster.policies import Flavor
from bot.placement.cluster.state import DEFAULT_TOLERATIONS, NODE_SELECTORS, ClusterState, Plugin, keys_named
from bot.placement.match.filters import Reason, Refusal, selectors, taints
from bot.placement.pod import parsing
from bot.placement.pod.constraints import UNKNOWN, Placement, Requirement, Term, Toleration
from bot.placement.pod.labels import ARCH, COMPUTE_CLASS, ON_FARGATE, is_private_key
from bot.placement.pod.workloads import Workload
from bot.scheduling import Doubt, Nodes
from bot.support.words import code

_FLAVOR_CHOICES = 16
_BUILT_IN_CLASSES = {"autopilot", "autopilot-spot", "autopilot-arm"}
# The parts of a placement that each field of a pod spec gives.
_PARTS = {
    "nodeSelector": ("node_selector",),
    "nodeName": ("node_name",),
    "affinity": ("required", "pod_affinity", "pod_anti_affinity"),
    "topologySpreadConstraints": ("spread",),
    "runtimeClassName": ("runtime_class",),
}


class Admitted(NamedTuple):
    workload: Workload
    doubts: tuple[tuple[Doubt, str], ...] = ()  # each with the name of the cluster's object that causes it, if any
    refusals: tuple[Refusal, ...] = ()

    def placed(self, **parts: Any) -> "Admitted":
        return self._replace(workload=replace(self.workload, placement=self.workload.placement._replace(**parts)))

    def adding(self, selector: Iterable[Requirement] = (), tolerations: Iterable[Toleration] = ()) -> "Admitted":
        """The DaemonSet controller picks its nodes before admission, so a toleration gives its pods no further one."""
        own = self.workload.placement
        return self.placed(
            node_selector=parsing.sorted_set([*own.node_selector, *selector]),
            tolerations=parsing.sorted_set([*own.tolerations, *(() if self.workload.is_daemon else tolerations)]),
        )

    def doubting(self, nodes: Nodes, clause: str, name: str = "") -> "Admitted":
        return self._replace(doubts=(*self.doubts, (Doubt(nodes, clause), name)))

    def refused(self, refusal: Refusal) -> "Admitted":
        return self._replace(refusals=(*self.refusals, refusal))

    def not_knowing(self, field: str, index: Index, clause: str, name: str = "") -> "Admitted":
        """The pod with a field that may hold anything."""
        if field == "securityContext":
            return self._replace(workload=replace(self.workload, violations=()))
        if field == "resources":
            resources = replace(self.workload.resources, complete=False)
            return self._replace(workload=replace(self.workload, resources=resources))
        if field != "tolerations":
            cleared = {part: getattr(Placement(), part) for part in _PARTS.get(field, ())}
            return self.placed(**cleared).doubting(index.all, clause, name)
        refusals = list(taints.refusals(self.workload, index))
        own = [each for each in refusals if isinstance(each.about, Taint) and each.reason is Reason.TAINT]
        tolerations = (Toleration(each.about.key, "Exists") for each in own if each.about)
        # A policy may change a DaemonSet itself, and not only its pods.
        widened = self.placed(tolerations=parsing.sorted_set([*self.workload.placement.tolerations, *tolerations]))
        return widened.doubting(reduce(or_, (each.nodes for each in own), 0), clause, name)


def admitted(workload: Workload, state: ClusterState, index: Index) -> Admitted:
    pod = Admitted(workload)
    for step in () if workload.is_volume else STEPS:
        pod = step(pod, state, index)
    return pod


def namespace_selector(workload: Workload, state: ClusterState, plugins: Collection[Plugin]) -> Term:
    """What those plugins add to the node selector of a pod in the workload's namespace."""
    annotations = state.namespaces.get(workload.namespace, {})
    pairs = ",".join(annotations.get(key, "") for key, plugin in NODE_SELECTORS.items() if plugin in plugins)
    split = (each.partition("=") for each in pairs.split(",") if "=" in each and UNKNOWN not in each)
    return tuple(Requirement(key.strip(), "In", (value.strip(),)) for key, _, value in split)


def _policies(pod: Admitted, state: ClusterState, index: Index) -> Admitted:
    for name, mutations in state.policies.items():
        matching = (each for each in mutations if each.pods.selects(pod.workload) is not False)
        for field in dict.fromkeys(field for each in matching for field in each.fields):
            pod = pod.not_knowing(field, index, f"a policy may change its `{field}`", name)
    return pod


def _namespace(pod: Admitted, state: ClusterState, index: Index) -> Admitted:
    """Someone who runs their own API server and writes such an annotation may well run its plugin."""
    if not (annotations := state.namespaces.get(pod.workload.namespace)):
        return pod
    unsure = "its namespace has {} that only an optional admission plugin applies"
    if selector := namespace_selector(pod.workload, state, state.plugins):
        pod = pod.adding(selector)
    elif not state.knows_plugins and (selector := namespace_selector(pod.workload, state, list(Plugin))):
        pod = pod.doubting(index.all & ~index.meeting_all(selector), unsure.format("a node selector"))
    text, runs = annotations.get(DEFAULT_TOLERATIONS), Plugin.POD_TOLERATION_RESTRICTION in state.plugins
    if text and runs:
        with suppress(ValueError, RecursionError):
            return pod.adding((), parsing.placement({"tolerations": json.loads(text)}).tolerations)
    if text and (runs or not state.knows_plugins) and not pod.workload.is_daemon:
        return pod.not_knowing("tolerations", index, unsure.format("default tolerations"))
    return pod


def _kueue(pod: Admitted, state: ClusterState, index: Index) -> Admitted:
    """Kueue takes a flavor that has quota left, so one that has nodes is enough."""
    workload = pod.workload
    if not workload.queue:
        return pod
    local = keys_named(state.local_queues, workload.namespace, workload.queue)
    groups = state.cluster_queues.get(state.local_queues[local[0]]) if len(local) == 1 else None
    if groups is None or any(name not in state.flavors for names in groups.values() for name in names):
        return pod.not_knowing("tolerations", index, "its Kueue queue and flavors are not in the repository")
    offered = []
    for names in (names for resources, names in groups.items() if workload.resources.requests.keys() & set(resources)):
        obstacles = {name: _obstacle(state.flavors[name], workload.placement) for name in names}
        if names and all(obstacles.values()) and not pod.doubts:
            why = "; ".join(f"{code(name)} {each}" for name, each in obstacles.items())
            return pod.refused(
                Refusal(Reason.NO_FLAVOR, index.all, "are of no flavor that Kueue can choose", subject=why)
            )
        offered.append([state.flavors[name].adds for name in names if pod.doubts or not obstacles[name]])
    choices = [
        pod.adding(
            (one for each in added for one in each.node_selector), (one for each in added for one in each.tolerations)
        )
        for added in islice(product(*offered), _FLAVOR_CHOICES)
    ]
    return next((each for each in choices if allowed(each.workload, index)), next(iter(choices), pod))


def _obstacle(flavor: Flavor, own: Placement) -> str:
    """Why Kueue cannot give a pod the flavor, as a clause. Empty if it can."""
    for taint in (Taint(*each) for each in flavor.taints):
        if not any(map(taint.tolerated_by, (*own.tolerations, *flavor.adds.tolerations))):
            return f"has the untolerated taint {code(taint)}"
    labels = {each.key: each for each in flavor.adds.node_selector}

    def contradicted(term: Term) -> Requirement | None:
        asked = (each for each in term if each.key in labels)
        return next((labels[each.key] for each in asked if not each.matches(labels[each.key].values[0])), None)

    by_term = [contradicted(own.node_selector + term) for term in own.required or [()]]
    return f"has the label {code(by_term[0])}" if all(by_term) else ""


def _extended_resources(pod: Admitted, state: ClusterState, index: Index) -> Admitted:
    names = [name for each in pod.workload.resources.containers for name in each.requests if "/" in name]
    if not names or Plugin.EXTENDED_RESOURCE_TOLERATION not in state.plugins:
        return pod
    return pod.adding((), (Toleration(name, "Exists", effect="NoSchedule") for name in names))


def _gke(pod: Admitted, state: ClusterState, index: Index) -> Admitted:
    if Plugin.GKE_TOLERATIONS not in state.plugins:
        return pod
    for _, each in pod.workload.placement.requirements():
        if each.key == COMPUTE_CLASS or (each.key == ARCH and "arm64" in each.values):
            pod = pod.adding((), (Toleration(each.key, "Equal", value, "NoSchedule") for value in each.values))
        if each.operator != "In" or index.meeting(each) or pod.workload.is_daemon:
            continue
        own = (Taint(each.key, value) for value in each.values)
        is_separated = any(
            taint.tolerated_by(one) for taint in own for one in pod.workload.placement.tolerations if one.key
        )
        if each.key == COMPUTE_CLASS and (not state.node_pools or not _BUILT_IN_CLASSES.isdisjoint(each.values)):
            pod = _without(pod, each).doubting(index.all, "its ComputeClass is not in the repository or the inventory")
        elif is_separated and Plugin.WORKLOAD_SEPARATION in state.plugins and is_private_key(each.key):
            pod = _without(pod, each)
    return pod


def _without(pod: Admitted, requirement: Requirement) -> Admitted:
    own = pod.workload.placement
    selector, *terms = (
        tuple(each for each in term if each != requirement) for term in (own.node_selector, *(own.required or ()))
    )
    return pod.placed(node_selector=selector, required=tuple(terms) if terms and all(terms) else None)


def _fargate(pod: Admitted, state: ClusterState, index: Index) -> Admitted:
    """A pod that a profile selects gets a node of its own, whatever other nodes and pods there are."""
    answers = {each.selects(pod.workload) for each in state.fargate} - {False}
    nodes, own = index.known_to_meet(ON_FARGATE), pod.workload.placement
    if pod.workload.is_daemon:
        return pod.refused(Refusal(Reason.FARGATE, nodes, "run no DaemonSet", subject="Fargate"))
    if not answers:
        clause = "are only for the pods that a Fargate profile selects"
        return pod.refused(Refusal(Reason.FARGATE, nodes, clause, subject="Fargate")) if state.fargate else pod
    pod = pod.adding((), [Toleration(ON_FARGATE.key, "Exists")])
    if True not in answers:
        return pod.doubting(nodes, "a Fargate profile may select it; list the file that has the profiles under `pools`")
    pod = pod.placed(**Placement((ON_FARGATE,), tolerations=pod.workload.placement.tolerations)._asdict())
    if not selectors.selected(own, index) & nodes:
        return pod.doubting(nodes, "a Fargate profile selects it, and Fargate may refuse the nodes that it asks for")
    return pod


STEPS: Sequence[Callable[[Admitted, ClusterState, Index], Admitted]] = (
    _policies,
    _namespace,
    _kueue,
    _extended_resources,
    _gke,
    _fargate,
)


def allowed(workload: Workload, index: Index) -> Nodes:
    """The nodes that its selectors and tolerations allow."""
    nodes = selectors.selected(workload.placement, index)
    for refusal in taints.refusals(workload, index):
        nodes &= ~refusal.nodes
    return nodes
