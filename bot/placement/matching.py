"""Which nodes of a cluster accept a workload, and why the others do not."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from bot.placement.admission import Rejection, rejections, with_default_resources
from bot.placement.constraints import Requirement
from bot.placement.filters import (
    Need,
    Reason,
    Refusal,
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
from bot.placement.index import Nodes, index_of, positions
from bot.placement.nearest import nearest_label
from bot.placement.nodes import Cluster
from bot.placement.pods import OtherPods, PodIndex, own_pods, pod_of
from bot.placement.references import Reference, missing_references
from bot.placement.running import RunningPods, empty_capacity, pod_index
from bot.placement.runtime import with_arm_toleration, with_resource_tolerations, with_runtime_class
from bot.placement.state import ClusterState
from bot.placement.workloads import Workload
from bot.support.memo import memoized
from bot.support.words import conjugated, counted

_LISTED = 3


class Verdict:
    """The result of matching a workload against a cluster. Its texts hide a private cluster's names and labels.

    The nodes are taken to be empty but for the pods that the repository puts there for certain, unless `running` is
    given. The sets of `refusals` overlap; the scheduler reports a node under the first that holds it.
    """

    def __init__(self, workload: Workload, cluster: Cluster, running: RunningPods | None = None) -> None:
        self.cluster, self.running = cluster, running
        self.index = index_of(cluster)
        self.workload = with_default_resources(
            with_runtime_class(workload, cluster.state.runtime_classes), cluster.state
        )
        if cluster.tolerates_resources:
            self.workload = with_resource_tolerations(self.workload)
        if "cloud.google.com/gke-nodepool" in self.index.keys:
            self.workload = with_arm_toleration(self.workload)
        self._shown = workload if cluster.private else self.workload  # a private RuntimeClass's labels are private too
        by_labels = (*taints.refusals(self.workload, self.index), *selectors.refusals(self.workload, self.index))
        self.label_refusals = self.refusals = [each for each in by_labels if each.nodes]
        self.eligible = self.despite()  # the nodes that its labels and taints allow
        if not workload.is_volume:
            self.refusals = self.refusals + [each for each in self._state_refusals() if each.nodes]
        self.nodes = self.despite()

    @cached_property
    def missing_references(self) -> list[Reference]:
        return list(missing_references(self.workload, self.cluster.state))

    @cached_property
    def rejections(self) -> list[Rejection]:
        return list(rejections(self.workload, self.cluster.state))

    def _state_refusals(self) -> Iterator[Refusal]:
        workload, state, index = self.workload, self.cluster.state, self.index
        yield from fit.refusals(workload, empty_capacity(self.cluster))
        if workload.claims or workload.claim_templates:
            yield from volumes.refusals(workload, state, index)
        for others in (
            *([self._certain_pods()] if state.deployed else []),
            *([self.running.others] if self.running else []),
        ):
            yield from ports.refusals(workload, others)
            if not workload.skips_scheduler:
                yield from pod_affinity.anti_affinity(workload, state, index, others)
        if not workload.skips_scheduler and (known := self._pods_to_join()):
            yield from pod_affinity.affinity(workload, state, index, known)
        if self.running:
            yield from fit.refusals(workload, self.running)
            yield from volumes.in_use(workload, state, index, self.running.others)
            yield from spread.refusals(workload, index, self.label_refusals, self.running.others)
        for reference in self.missing_references:
            yield Refusal(Reason.NOT_ADMITTED, index.all, f"cannot run it without {reference}")
        for rejection in self.rejections:
            yield Refusal(Reason.NOT_ADMITTED, index.all, f"cannot run what the {rejection.kind} refuses")

    def _certain_pods(self) -> OtherPods:
        """The other deployed workloads, on the nodes where they are for certain."""
        state = self.cluster.state
        # Of two that clash on one node, the one that the change leaves alone keeps running.
        is_settled = self.workload.identity not in state.added and self._is_pinned(self.workload, self.eligible)

        def nodes_of(at: int) -> Nodes:
            other = state.deployed[at]
            if other.is_same_as(self.workload) or not other.keeps_running or other.unknown:
                return 0
            nodes = 0 if is_settled and other.identity in state.added else possible_nodes(other, self.cluster)
            return nodes & ~(0 if other.is_daemon else self.index.pools) if self._is_pinned(other, nodes) else 0

        return OtherPods(_deployed_index(state), nodes_of, are_running=False)

    @staticmethod
    def _is_pinned(workload: Workload, nodes: Nodes) -> bool:
        return workload.is_daemon or nodes.bit_count() == 1

    def _pods_to_join(self) -> list[OtherPods]:
        """The pods that a required pod affinity is judged against. None where unknown pods may meet it."""
        state = self.cluster.state
        if not pod_affinity.required_terms(self.workload):
            return []
        others = [each for each in (*state.deployed, *state.former) if not each.is_same_as(self.workload)]
        in_repository = any(pod_affinity.is_met_by(self.workload, pod_of(each), state) for each in others)
        if not in_repository and not (self.running and "pods" in state.listed):
            return []

        def nodes_of(at: int) -> Nodes:
            other = state.deployed[at]
            if other.is_same_as(self.workload):
                return 0
            # One that has no node has a finding of its own.
            return possible_nodes(other, self.cluster) or self.index.all

        running = self.running or RunningPods(self.cluster, own_pods(self.workload, pod_index(self.cluster)))
        return [OtherPods(_deployed_index(state), nodes_of, are_running=False), running.others]

    def despite(self, *reasons: Reason) -> Nodes:
        """The nodes that would accept the workload if these reasons were ignored."""
        nodes = self.index.all
        for refusal in self.refusals:
            if refusal.reason not in reasons:
                nodes &= ~refusal.nodes
        return nodes

    @property
    def feasible(self) -> bool:
        return bool(self.nodes)

    @property
    def fits(self) -> list[str]:
        return [node.name for node in self.index.members(self.nodes)]

    @property
    def count(self) -> str:
        """The share of nodes that fit, such as "3 of 5 nodes" or "0 of 2 nodes and 1 of 1 pool"."""
        groups = (("node", self.index.all & ~self.index.pools), ("pool", self.index.pools))
        return " and ".join(
            f"{(self.nodes & group).bit_count()} of {counted(group.bit_count(), noun)}"
            for noun, group in groups
            if group
        )

    @cached_property
    def why(self) -> str:
        """The scheduler's count of reasons and the nearest label. Empty when every node fits."""
        counts: Counter[str] = Counter()
        for refusal, nodes in self.first_refusals():
            counts[self.clause(refusal)] += nodes.bit_count()
        parts = [f"{count} {conjugated(clause, count)}" for clause, count in counts.most_common(2 * _LISTED)]
        if rest := sum(count for _, count in counts.most_common()[2 * _LISTED :]):
            parts.append(f"{rest} {conjugated('fail for other reasons', rest)}")
        reasons = ", ".join(parts)
        for _, requirement in () if self.feasible or self.cluster.private else self.missing:
            if nearest := nearest_label(requirement, self.index):
                return f"{reasons}; the nearest {'name' if requirement.on_field else 'label'} is `{nearest}`"
        return reasons

    @cached_property
    def needs(self) -> list[Need]:
        """The workload's hard conditions on labels and names, starting with the one that the fewest nodes meet."""
        placement = self._shown.placement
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

    def first_refusals(self) -> list[tuple[Refusal, Nodes]]:
        """Each refusal with the nodes that no earlier filter refused."""
        left, found = self.index.all, []
        for refusal in self.refusals:
            if nodes := refusal.nodes & left:
                found.append((refusal, nodes))
                left &= ~nodes
        return found

    def counted_clause(self, refusal: Refusal, nodes: Nodes) -> str:
        """Such as "2 have too little `cpu`"."""
        return f"{nodes.bit_count()} {conjugated(self.clause(refusal), nodes.bit_count())}"

    def clause(self, refusal: Refusal) -> str:
        """What is wrong with the refused nodes, in the plural."""
        return (self.cluster.private and refusal.private_clause) or refusal.clause


def match_nodes(workload: Workload, cluster: Cluster, running: RunningPods | None = None) -> Verdict:
    """The verdict on the workload. Where its operator may complete its placement, one way that fits is enough."""
    verdict = Verdict(workload, cluster, running)
    for placement in () if verdict.eligible else workload.alternatives:
        if (other := Verdict(replace(workload, placement=placement), cluster, running)).eligible:
            return other
    return verdict


@memoized
def _deployed_index(state: ClusterState) -> PodIndex:
    return PodIndex(list(map(pod_of, state.deployed)))


def possible_nodes(workload: Workload, cluster: Cluster) -> Nodes:
    """The nodes that a deployed workload can be on, whatever other pods do. A cordon does not remove a pod."""
    alone = cluster.with_state(replace(cluster.state, deployed=(), former=()))
    return match_nodes(workload, alone).despite(Reason.CORDONED, Reason.NOT_READY)


def node_verdicts(verdict: Verdict) -> list[tuple[str, str]]:
    """Each node by name, with the reason why it refuses the workload, or with "" when it fits."""
    groups = {"": verdict.nodes}
    for refusal, nodes in verdict.first_refusals():
        clause = verdict.clause(refusal)
        groups[clause] = groups.get(clause, 0) | nodes
    return sorted(
        (node.name, conjugated(why, 1)) for why, nodes in groups.items() for node in verdict.index.members(nodes)
    )
