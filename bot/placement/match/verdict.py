"""Which nodes of a cluster accept a workload, and why the others do not."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property, partial, reduce
from itertools import islice
from operator import or_

from bot.placement.cluster.capacity import Capacity
from bot.placement.cluster.index import Index, index_of, settled_index_of
from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.pods import OtherPods, PodIndex, own_pods, pod_of
from bot.placement.cluster.references import Reference, missing_references
from bot.placement.cluster.running import RunningPods, empty_capacity, pod_index
from bot.placement.cluster.state import ClusterState, Pod
from bot.placement.match.admission import Rejection, lacks_critical_quota, rejections, with_default_resources
from bot.placement.match.filters import (
    DOWN,
    Need,
    Reason,
    Refusal,
    devices,
    fit,
    label_needs,
    pod_affinity,
    ports,
    selectors,
    spread,
    taints,
    topology_needs,
    volumes,
)
from bot.placement.match.mutation import admitted, allowed
from bot.placement.match.nearest import nearest_label
from bot.placement.match.runtime import with_parent, with_runtime_class
from bot.placement.match.startup import needs_own_agent, without_agent
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import ON_FARGATE
from bot.placement.pod.workloads import Workload
from bot.placement.validate.validation import RELEASE_KINDS
from bot.scheduling import BaseVerdict, Doubt, Nodes, positions
from bot.support.memo import memoized
from bot.support.words import code, conjugated, counted

_LISTED = 3


class Verdict(BaseVerdict):
    """The result of matching a workload against a cluster.

    The nodes are taken to be empty but for the pods that the repository puts there for certain, unless `running` is
    given. The sets of `refusals` overlap; the scheduler reports a node under the first that holds it.
    """

    def __init__(
        self, workload: Workload, cluster: Cluster, running: RunningPods | None = None, is_guess: bool = False
    ) -> None:
        """With `is_guess`, the workload has only one of the placements that its operator may give it."""
        self.cluster, self.running, self._is_guess = cluster, running, is_guess
        self.index = settled_index_of(cluster) if workload.is_daemon else index_of(cluster)
        self.node_names, self.pools = self.index.names, self.index.pools
        workload = devices.with_served_resources(with_parent(workload, cluster.state), cluster.state)
        self._unadmitted = with_runtime_class(workload, cluster.state.runtime_classes)
        with_defaults = with_default_resources(self._unadmitted, cluster.state)
        self.workload, self._admission_doubts, self._admission_refusals = admitted(
            with_defaults, cluster.state, self.index
        )
        # What a private cluster adds to it, such as the labels of a RuntimeClass, is private too.
        self.shown = workload if cluster.private else self.workload
        by_labels = (*taints.refusals(self.workload, self.index), *selectors.refusals(self.workload, self.index))
        self.label_refusals = self.refusals = [each for each in by_labels if each.nodes]
        self.eligible = self.despite()  # the nodes that its labels and taints allow
        if not workload.is_volume:
            self.refusals = self.refusals + [each for each in self._state_refusals() if each.nodes]
        self.nodes = self.despite()

    @cached_property
    def doubts(self) -> list[Doubt]:
        found = [each for each in self._doubts() if each.nodes & self.nodes]
        # A selector that picks the nodes to work on has no rule to silence.
        return [each._replace(is_told=True) for each in found] if self.workload.may_select_none else found

    def _doubts(self) -> Iterator[Doubt]:
        workload, index = self.workload, self.index
        if workload.kind in RELEASE_KINDS:
            yield Doubt(index.all, "its chart was not rendered, so only its values count", is_told=True)
        for field in workload.unknown:
            tainted = reduce(
                or_, (nodes for each, nodes in index.taints.items() if each.effect != "PreferNoSchedule"), 0
            )
            yield Doubt(tainted if field == "tolerations" else index.all, f"its `{field}` cannot be known here", True)
        yield from (Doubt(1 << at, index.nodes[at].doubt) for at in index.doubted)
        yield from taints.doubts(workload, index)
        for pool, taint in without_agent(self.cluster):
            if pool in self.cluster.state.node_pools and pool in index.positions and needs_own_agent(taint):
                clause = f"nothing in the repository tolerates the startup taint {code(taint)}, to remove it"
                yield Doubt(1 << index.positions[pool], clause)
        for doubt, name in self._admission_doubts:
            is_named = name and not self.cluster.private
            yield doubt._replace(clause=doubt.clause.replace("a policy", f"the policy `{name}`")) if is_named else doubt
        state = self.cluster.state
        if "quotas" not in state.listed and lacks_critical_quota(workload, state):
            yield Doubt(
                index.all, "GKE admits its priority only with a ResourceQuota, and the inventory lists no quotas"
            )
        if state.policies and not self.rejections:
            for each in rejections(with_default_resources(self._unadmitted, state), state):
                yield Doubt(index.all, f"admission refuses it ({each.kind}) unless a policy changes it first")
        yield from selectors.doubts(workload, index, is_private=self.shown.placement != workload.placement)
        yield from fit.doubts(self.shown, index)
        yield from devices.doubts(workload, self.cluster.state, index)
        if name := workload.placement.runtime_class:
            yield Doubt(index.all, f"the inventory does not tell which nodes the RuntimeClass `{name}` selects")
        if self._is_guess:
            yield Doubt(index.all, "that depends on what its operator adds to the pod")
        may_start_alone = pod_affinity.is_met_by(workload, pod_of(workload), self.cluster.state)
        if not (may_start_alone or workload.skips_scheduler or self._pods_to_join):
            yield Doubt(index.all, "the pods that it must be near are not known")
        elif self.running and self._pods_to_join and "pods" in self.cluster.state.listed:
            present = [self._certain_pods(), self.running.others]
            for refusal in pod_affinity.affinity(workload, self.cluster.state, index, present):
                yield Doubt(refusal.nodes, "a pod that it must be near has to start there first")

    @cached_property
    def missing_references(self) -> list[Reference]:
        return list(missing_references(self.workload, self.cluster.state))

    @cached_property
    def rejections(self) -> list[Rejection]:
        return list(rejections(self.workload, self.cluster.state))

    @property
    def empty_capacity(self) -> Capacity:
        return empty_capacity(self.cluster) if self.workload.is_daemon else _beside_daemons(self.cluster)

    @property
    def doomed(self) -> Nodes:
        """The nodes for which a DaemonSet's controller makes a pod that admission or Fargate then keeps off them."""
        index, written = self.index, self._unadmitted
        if not written.is_daemon or written.unknown:
            return 0
        runs = selectors.selected(self.workload.placement, index) & ~index.known_to_meet(ON_FARGATE)
        return allowed(written, index) & ~runs & ~_unsure(written, index)

    def _state_refusals(self) -> Iterator[Refusal]:
        workload, state, index = self.workload, self.cluster.state, self.index
        yield from fit.refusals(workload, self.empty_capacity, self.shown.resources.requests)
        yield from self._admission_refusals
        yield from devices.refusals(workload, state, index)
        if workload.claims or workload.claim_templates:
            yield from volumes.refusals(workload, state, index)
        for others in (
            *([self._certain_pods()] if state.deployed else []),
            *([self.running.others] if self.running else []),
        ):
            yield from ports.refusals(workload, others)
            if not workload.skips_scheduler:
                yield from pod_affinity.anti_affinity(workload, state, index, others)
        if not workload.skips_scheduler and (known := self._pods_to_join):
            yield from pod_affinity.affinity(workload, state, index, known)
        if self.running:
            yield from fit.refusals(workload, self.running, self.shown.resources.requests)
            yield from volumes.in_use(workload, state, index, self.running.others)
            yield from spread.refusals(workload, index, self.label_refusals, self.running.others)
        for reference in self.missing_references:
            private = f"cannot run it without the class of its claim `{reference.claim}`" if reference.claim else ""
            yield Refusal(Reason.NOT_ADMITTED, index.all, f"cannot run it without {reference}", private)
        for rejection in (each for each in self.rejections if not each.is_assumed):
            refuser = rejection.kind if rejection.is_policy else f"the {rejection.kind}"
            yield Refusal(Reason.NOT_ADMITTED, index.all, f"cannot run what {refuser} refuses")

    def _certain_pods(self) -> OtherPods:
        """The other deployed workloads, on the nodes where they are for certain."""
        state = self.cluster.state
        # Of two that clash on one node, the one that the change leaves alone keeps running.
        is_settled = self.workload.identity not in state.added and _is_pinned(self.workload, self.eligible)

        def nodes_of(at: int) -> Nodes:
            other = state.deployed[at]
            is_left_out = other.is_same_as(self.workload) or (is_settled and other.identity in state.added)
            return 0 if is_left_out else _certain_nodes(self.cluster, at)

        return OtherPods(deployed_index(state), nodes_of, False, partial(_port_holders, self.cluster))

    @cached_property
    def _pods_to_join(self) -> list[OtherPods]:
        """The pods that a required pod affinity is judged against. None where unknown pods may meet it."""
        state = self.cluster.state
        if not pod_affinity.required_terms(self.workload):
            return []
        others = [each for each in (*state.deployed, *state.former) if not each.is_same_as(self.workload)]
        in_repository = any(pod_affinity.is_met_by(self.workload, pod_of(each), state) for each in others)
        if not in_repository and not (self.running and "pods" in state.listed):
            return []

        waiting = waiting_for_each_other(self.cluster)

        def nodes_of(at: int) -> Nodes:
            other = state.deployed[at]
            if other.is_same_as(self.workload) or other.identity in waiting:
                return 0
            # One that has no node has a finding of its own.
            return possible_nodes(other, self.cluster) or self.index.all

        running = self.running or RunningPods(self.cluster, own_pods(self.workload, pod_index(self.cluster)))
        return [OtherPods(deployed_index(state), nodes_of, are_running=False), running.others]

    def despite(self, *reasons: Reason) -> Nodes:
        """The nodes that would accept the workload if these reasons were ignored."""
        nodes = self.index.all
        for refusal in self.refusals:
            if refusal.reason not in reasons:
                nodes &= ~refusal.nodes
        return nodes

    @cached_property
    def reasons(self) -> list[tuple[str, Nodes]]:
        return [(self.clause(each), each.nodes) for each in self.refusals]

    @cached_property
    def why(self) -> str:
        for _, requirement in () if self.feasible or self.cluster.private else self.missing:
            if any(fnmatchcase(requirement.key, each) for node in self.index.nodes for each in node.later):
                unknown = f"an autoscaler adds no node for `{requirement.key}`, which a node gets only once it runs"
                return f"{self.counted_reasons}; {unknown}"
            if nearest := nearest_label(requirement, self.index):
                what = "name" if requirement.on_field else "label"
                return f"{self.counted_reasons}; the nearest {what} is `{nearest}`"
        return self.counted_reasons

    @cached_property
    def needs(self) -> list[Need]:
        """The workload's hard conditions on labels and names, starting with the one that the fewest nodes meet."""
        placement = self.shown.placement
        needs = label_needs(placement) + topology_needs(placement)
        return sorted(needs, key=lambda need: self.index.meeting(need.requirement).bit_count())

    @cached_property
    def missing(self) -> list[Need]:
        """The conditions that no node meets. Those of the node affinity are left out while one of its terms is met."""
        terms = self.workload.placement.required or ()
        in_terms = [each for term in terms for each in term] if any(map(self.index.meeting_all, terms)) else []
        return [
            need
            for need in self.needs
            if self.lacks_label(need.requirement) and not (need.field == "affinity" and need.requirement in in_terms)
        ]

    def lacks_label(self, requirement: Requirement) -> bool:
        """Whether no node can meet the requirement."""
        return not self.index.meeting(requirement)

    def has_label(self, requirement: Requirement) -> bool:
        """Whether some node is known to meet the requirement. An unknown label is neither had nor lacked."""
        return bool(self.index.known_to_meet(requirement))

    def names(self, nodes: Nodes) -> str:
        """The names of the first few of these nodes, or for a private cluster their number."""
        total = nodes.bit_count()
        if self.cluster.private:
            return counted(total, "node")
        shown = [f"`{self.index.nodes[at].name}`" for at in islice(positions(nodes), _LISTED)]
        return ", ".join(shown) + (f" and {total - _LISTED} more" if total > _LISTED else "")

    def counted_clause(self, refusal: Refusal, nodes: Nodes) -> str:
        """Such as "2 have too little `cpu`"."""
        return f"{nodes.bit_count()} {conjugated(self.clause(refusal), nodes.bit_count())}"

    def clause(self, refusal: Refusal) -> str:
        """What is wrong with the refused nodes, in the plural."""
        return (self.cluster.private and refusal.private_clause) or refusal.clause


def match_nodes(workload: Workload, cluster: Cluster, running: RunningPods | None = None) -> Verdict:
    """The verdict on the workload. Where its operator may complete its placement, one way that fits is enough."""
    verdict = Verdict(workload, cluster, running)
    for placement in () if verdict.eligible else verdict.workload.alternatives:
        if (other := Verdict(replace(workload, placement=placement), cluster, running, is_guess=True)).eligible:
            return other
    return verdict


@memoized
def waiting_for_each_other(cluster: Cluster) -> frozenset[tuple[str, str]]:
    """The identities of the workloads that have no pod yet, and whose pods may only start beside each other."""
    state = cluster.state
    waiting = {
        each.identity: each
        for each in state.deployed
        if pod_affinity.required_terms(each) and (each.identity in state.new or "pods" in state.listed)
    }
    pods = deployed_index(state).pods

    def may_start(workload: Workload) -> bool:
        others = [(each, pod) for each, pod in zip(state.deployed, pods, strict=True) if each is not workload]
        free = (pod_of(workload), *state.pods, *(pod for each, pod in others if each.identity not in waiting))
        waits = any(pod_affinity.is_met_by(workload, pod, state) for _, pod in others)
        return not waits or any(pod_affinity.may_be_met_by(workload, pod, state) for pod in free)

    while starting := [identity for identity, each in waiting.items() if may_start(each)]:
        for identity in starting:
            del waiting[identity]
    return frozenset(waiting)


@memoized
def _beside_daemons(cluster: Cluster) -> Capacity:
    """Empty nodes. An autoscaler counts the DaemonSets of a node that it adds, so those take their room."""
    index = index_of(cluster)
    bounded = sum(1 << at for at in positions(index.pools) if index.nodes[at].largest)
    daemons = [each for each in cluster.state.deployed if bounded and each.is_daemon and not each.unknown]
    pods = [
        Pod(each.name, each.namespace, {}, index.names[at], each.resources.requests)
        for each in daemons
        for at in positions(allowed(each, index) & ~_unsure(each, index) & bounded)
    ]
    return Capacity(index, pods) if pods else empty_capacity(cluster)


@memoized
def deployed_index(state: ClusterState) -> PodIndex:
    return PodIndex(list(map(pod_of, state.deployed)))


def possible_nodes(workload: Workload, cluster: Cluster) -> Nodes:
    """The nodes that a deployed workload can be on, whatever other pods do. A cordon does not remove a pod."""
    return match_nodes(workload, _without_deployed(cluster)).despite(*DOWN)


@memoized
def _without_deployed(cluster: Cluster) -> Cluster:
    return cluster.with_state(replace(cluster.state, deployed=(), former=()))


def _is_pinned(workload: Workload, nodes: Nodes) -> bool:
    return workload.is_daemon or nodes.bit_count() == 1


@memoized
def _certain_nodes(cluster: Cluster, at: int) -> Nodes:
    """The nodes that are known to have a pod of the deployed workload at this position."""
    workload, index = cluster.state.deployed[at], index_of(cluster)
    if not workload.keeps_running or workload.unknown or workload.kind in RELEASE_KINDS:
        return 0
    nodes = possible_nodes(workload, cluster)
    if not _is_pinned(workload, nodes):
        return 0
    return nodes & ~(_unsure(workload, index) if workload.is_daemon else index.pools)


def _unsure(workload: Workload, index: Index) -> Nodes:
    """The nodes of which it is unknown whether they have the labels that the workload asks for."""
    return reduce(or_, (each.nodes for each in selectors.doubts(workload, index, False)), 0)


@memoized
def _port_holders(cluster: Cluster, port: int) -> list[int]:
    """The deployed workloads that hold a host port for certain. A few stand for all that hold it on the same nodes."""
    state, alike = cluster.state, defaultdict(list)
    for at in deployed_index(state).by_port.get(port, ()):
        if nodes := _certain_nodes(cluster, at):
            alike[nodes, state.deployed[at].host_ports, state.deployed[at].identity in state.added].append(at)
    return sorted(at for some in alike.values() for at in some[:_LISTED])
