"""Which nodes of a cluster accept a workload, and why the others do not."""

from collections import Counter
from functools import cached_property

from bot.placement.constraints import Requirement
from bot.placement.filters import Need, Reason, Refusal, label_needs, refusals, topology_needs
from bot.placement.index import Nodes, index_of, positions
from bot.placement.nearest import nearest_label
from bot.placement.nodes import Cluster
from bot.placement.runtime import with_resource_tolerations, with_runtime_class
from bot.placement.workloads import Workload
from bot.support.words import counted

_LISTED = 3
_SINGULAR = {"are": "is", "have": "has", "lack": "lacks", "match": "matches", "fail": "fails"}


class Verdict:
    """The result of matching a workload against a cluster. Its texts hide a private cluster's names and labels."""

    def __init__(self, workload: Workload, cluster: Cluster) -> None:
        self.cluster = cluster
        self.index = index_of(cluster)
        self.workload = with_runtime_class(workload, cluster.runtime_classes)
        if cluster.tolerates_resources:
            self.workload = with_resource_tolerations(self.workload)
        self._shown = workload if cluster.private else self.workload  # a private RuntimeClass's labels are private too
        self.refusals = [each for each in refusals(self.workload, self.index) if each.nodes]
        self.nodes = self.despite()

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
        parts = [f"{count} {_conjugated(clause, count)}" for clause, count in counts.most_common(2 * _LISTED)]
        if rest := sum(count for _, count in counts.most_common()[2 * _LISTED :]):
            parts.append(f"{rest} {_conjugated('fail for other reasons', rest)}")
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
        shown = [f"`{self.index.nodes[at].name}`" for at, _ in zip(positions(nodes), range(_LISTED), strict=False)]
        return ", ".join(shown) + (f" and {total - _LISTED} more" if total > _LISTED else "")

    def first_refusals(self) -> list[tuple[Refusal, Nodes]]:
        """Each refusal with the nodes that no earlier filter refused."""
        left, found = self.index.all, []
        for refusal in self.refusals:
            if nodes := refusal.nodes & left:
                found.append((refusal, nodes))
                left &= ~nodes
        return found

    def clause(self, refusal: Refusal) -> str:
        """What is wrong with the refused nodes, in the plural."""
        about, private = refusal.about, self.cluster.private
        match refusal.reason:
            case Reason.CORDONED:
                return "are cordoned"
            case Reason.NOT_READY:
                return "are not ready"
            case Reason.TAINT:
                return "have an untolerated taint" if private else f"have the untolerated taint `{about}`"
            case Reason.TOPOLOGY:
                return "lack a topology label" if private else f"lack the topology label `{about}`"
        if not isinstance(about, Requirement):
            return "match no term of the node affinity"
        if private:
            return "fail the node selector or affinity"
        if about.on_field:
            return f"are {'not ' * about.needs_label}named `{', '.join(about.values)}`"
        return f"lack `{about}`" if about.needs_label else f"fail `{about}`"


def match_nodes(workload: Workload, cluster: Cluster) -> Verdict:
    return Verdict(workload, cluster)


def node_verdicts(workload: Workload, cluster: Cluster) -> list[tuple[str, str]]:
    """Each node with its reason, or with "" when it fits. A private cluster gives a count for each reason instead."""
    verdict = match_nodes(workload, cluster)
    groups = {"": verdict.nodes}
    for refusal, nodes in verdict.first_refusals():
        clause = verdict.clause(refusal)
        groups[clause] = groups.get(clause, 0) | nodes
    if cluster.private:
        return [(verdict.names(nodes), _conjugated(why, nodes.bit_count())) for why, nodes in groups.items() if nodes]
    return sorted(
        (node.name, _conjugated(why, 1)) for why, nodes in groups.items() for node in verdict.index.members(nodes)
    )


def _conjugated(clause: str, count: int) -> str:
    verb, _, rest = clause.partition(" ")
    return f"{_SINGULAR[verb]} {rest}" if clause and count == 1 else clause
