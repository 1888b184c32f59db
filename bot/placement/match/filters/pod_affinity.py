"""InterPodAffinity: the pods that a pod must join or avoid, and those that avoid it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from bot.placement.cluster.index import Index
from bot.placement.cluster.pods import OtherPods, pod_of, term_selects, with_label_keys
from bot.placement.cluster.state import ClusterState, Pod
from bot.placement.match.filters import Reason, Refusal
from bot.placement.pod.constraints import PodTerm
from bot.placement.pod.workloads import Workload
from bot.scheduling import Nodes


def anti_affinity(workload: Workload, state: ClusterState, index: Index, others: OtherPods) -> Iterator[Refusal]:
    """The topology domains of the pods that the workload avoids, and of those that avoid the workload."""
    own = pod_of(workload)
    avoided: dict[tuple[str, str], Nodes] = defaultdict(int)
    for term in own.anti_affinity:
        candidates = others.lookup.selected_by(term.selector) if term.selector is not None else ()
        for pod, nodes in others.among(candidates, partial(_all_select, [term], own.namespace, state)):
            avoided[term.topology_key, pod.name] |= nodes
    for (key, name), nodes in avoided.items():
        private = "are near a pod that it must avoid" if others.are_running else ""
        clause = f"are near `{name}`, which it must avoid"
        yield Refusal(Reason.POD_ANTI_AFFINITY, index.domains_of(key, nodes), clause, private, subject=key)
    avoiding: dict[tuple[str, str], Nodes] = defaultdict(int)
    for pod, nodes in others.among(others.lookup.repelling(own.labels), bool):
        for term in pod.anti_affinity:
            if term_selects(term, pod.namespace, own, state):
                avoiding[term.topology_key, pod.name] |= nodes
    for (key, name), nodes in sorted(avoiding.items()):
        private = "are near a pod that must avoid it" if others.are_running else ""
        clause = f"are near `{name}`, which must avoid it"
        yield Refusal(Reason.POD_ANTI_AFFINITY, index.domains_of(key, nodes), clause, private, subject=key)


def required_terms(workload: Workload) -> list[PodTerm]:
    return [with_label_keys(term, workload) for term in workload.placement.pod_affinity if term.hard]


def is_met_by(workload: Workload, pod: Pod, state: ClusterState) -> bool:
    """Whether the pod is known to meet the workload's required pod affinity."""
    return _all_select(required_terms(workload), workload.namespace, state, pod)


def may_be_met_by(workload: Workload, pod: Pod, state: ClusterState) -> bool:
    return all(term_selects(term, workload.namespace, pod, state) is not False for term in required_terms(workload))


def affinity(workload: Workload, state: ClusterState, index: Index, known: Sequence[OtherPods]) -> Iterator[Refusal]:
    """The nodes that are not near one of the `known` pods that meets all the required terms, or may meet them."""
    terms = required_terms(workload)

    def may_meet(pod: Pod) -> bool:
        return all(term_selects(term, workload.namespace, pod, state) is not False for term in terms)

    hosts = 0
    for others in known:
        # Only a deployed workload can have labels that are unknown, and so not in the index.
        everyone = range(len(others.lookup.pods))
        for _, nodes in others.among(
            others.lookup.selected_by(terms[0].selector or ()) if others.are_running else everyone, may_meet
        ):
            hosts |= nodes
    domains = [index.domains_of(term.topology_key, hosts, hopeful=True) for term in terms]
    # The first pod of a group that attracts itself may go anywhere.
    if not any(domains) and may_meet(
        pod_of(workload)._replace(labels_known=workload.labels_known and not _per_revision(workload))
    ):
        return
    for term, near in zip(terms, domains, strict=True):
        wanted = ", ".join(map(str, term.selector or ())) or "any label"
        clause = f"are not near a pod with `{wanted}`"
        yield Refusal(Reason.POD_AFFINITY, index.all & ~near, clause, subject=term.topology_key)


def _per_revision(workload: Workload) -> bool:
    return any(term.match_label_keys for term in workload.placement.pod_affinity)


def _all_select(terms: Sequence[PodTerm], namespace: str, state: ClusterState, pod: Pod) -> bool:
    return all(term_selects(term, namespace, pod, state) for term in terms)
