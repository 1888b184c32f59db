"""Other pods as a filter sees them: looked up by label, host port or claim, each with the nodes that it is on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from bot.placement.cluster.state import ClusterState, Pod
from bot.placement.pod.constraints import REVISION_KEYS, UNKNOWN, PodTerm, Requirement, Term, is_made_up, selects
from bot.placement.pod.workloads import Workload
from bot.scheduling import Nodes

_NAMESPACE_NAME = "kubernetes.io/metadata.name"


class PodIndex:
    """Each lookup gives positions in `pods`, and may give more than match."""

    def __init__(self, pods: Sequence[Pod]) -> None:
        self.pods = pods
        self.by_port: dict[int, list[int]] = defaultdict(list)
        self.by_claim: dict[str, list[int]] = defaultdict(list)
        self.by_name: dict[str, list[int]] = defaultdict(list)
        self._by_label: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._repelling: dict[tuple[str, str] | None, list[int]] = defaultdict(list)
        for at, pod in enumerate(pods):
            self.by_name[pod.name].append(at)
            for label in pod.labels.items():
                self._by_label[label].append(at)
            for port in pod.host_ports:
                self.by_port[port.port].append(at)
            for claim in pod.claims:
                self.by_claim[claim].append(at)
            for term in pod.anti_affinity:
                wanted = next((each for each in term.selector or () if each.operator == "In"), None)
                for key in [(wanted.key, value) for value in wanted.values] if wanted else [None]:
                    self._repelling[key].append(at)

    def selected_by(self, selector: Term) -> Iterable[int]:
        choices = [
            [self._by_label.get((each.key, value), []) for value in {*each.values, UNKNOWN}]
            for each in selector
            if each.operator == "In"
        ]
        if not choices:
            return range(len(self.pods))
        return (at for found in min(choices, key=lambda lists: sum(map(len, lists))) for at in found)

    def repelling(self, labels: Mapping[str, str]) -> Iterable[int]:
        return {at for key in (None, *labels.items()) for at in self._repelling.get(key, ())}


class OtherPods(NamedTuple):
    lookup: PodIndex
    nodes_of: Callable[[int], Nodes]  # the nodes that a pod is on; none for one that is to be left out
    are_running: bool  # they come from the inventory, and not from the repository
    on_port: Callable[[int], Iterable[int]] | None = None  # a quicker way to the pods that may hold a host port

    def among(self, positions: Iterable[int], holds: Callable[[Pod], bool]) -> Iterator[tuple[Pod, Nodes]]:
        """The pods at these positions for which a condition holds, with their nodes."""
        for at in positions:
            if holds(self.lookup.pods[at]) and (nodes := self.nodes_of(at)):
                yield self.lookup.pods[at], nodes


def pod_of(workload: Workload) -> Pod:
    """The pod that a workload makes, on no node yet."""
    terms = workload.placement.pod_anti_affinity
    return Pod(
        str(workload),
        workload.namespace,
        workload.pod_labels,
        host_ports=workload.host_ports,
        anti_affinity=tuple(with_label_keys(term, workload) for term in terms if term.hard),
        claims=workload.claims,
        labels_known=workload.labels_known,
    )


def label_key_requirements(keys: Iterable[str], workload: Workload, operator: str = "In") -> Term:
    """What `matchLabelKeys` adds to a selector. A controller's new pods are of a revision that no other pod has."""
    labels = dict.fromkeys(REVISION_KEYS if workload.kind != "Pod" else (), UNKNOWN) | dict(workload.pod_labels)
    return tuple(Requirement(key, operator, (labels[key],)) for key in keys if key in labels)


def with_label_keys(term: PodTerm, workload: Workload) -> PodTerm:
    """The term with its `matchLabelKeys` and `mismatchLabelKeys` merged into the selector, as the API server does."""
    if term.selector is None or not (term.match_label_keys or term.mismatch_label_keys):
        return term
    same = label_key_requirements(term.match_label_keys, workload)
    other = label_key_requirements(term.mismatch_label_keys, workload, "NotIn")
    return PodTerm(
        term.topology_key, term.selector + same + other, term.weight, term.namespaces, term.namespace_selector
    )


def term_selects(term: PodTerm, namespace: str, pod: Pod, state: ClusterState) -> bool | None:
    """Whether an affinity term of a pod in `namespace` selects `pod`. None where that cannot be known."""
    if term.selector is None:
        return False
    answers = [_in_scope(term, namespace, pod.namespace, state)]
    for each in term.selector:
        value = pod.labels.get(each.key)
        unknown = not pod.labels_known if value is None else UNKNOWN in value
        answers.append(None if unknown else each.matches(value))
    return False if False in answers else None if None in answers else True


def same_namespace(one: str, other: str) -> bool | None:
    """Whether two namespaces are the same. An empty one is wherever the manifest is applied, which may be unknown."""
    if UNKNOWN in one + other:
        return None
    return True if (one or "default") == (other or "default") else False if one and other else None


def _in_scope(term: PodTerm, own: str, namespace: str, state: ClusterState) -> bool | None:
    if not term.namespaces and term.namespace_selector is None:
        return same_namespace(own, namespace)
    if term.namespace_selector == () or (namespace or "default") in term.namespaces:
        return True
    by_name = all(each.key == _NAMESPACE_NAME for each in term.namespace_selector or ())
    if not namespace or UNKNOWN in namespace or not (by_name or namespace in state.namespaces):
        return None
    labels = {**state.namespaces.get(namespace, {}), _NAMESPACE_NAME: namespace}
    is_unknown = any(UNKNOWN in labels.get(each.key, "") for each in term.namespace_selector or ())
    return None if is_unknown else selects(term.namespace_selector, labels)


def own_pods(workload: Workload, index: PodIndex, strictly: bool = False) -> set[int]:
    """The running pods that belong to the workload: those of its name, and those that its selector picks.

    With `strictly`, a picked pod's name must also start with the workload's.
    """
    selector = () if workload.kind == "Pod" else own_selector(workload)
    picked = [at for at in index.selected_by(selector) if selects(selector, index.pods[at].labels)] if selector else []
    if strictly:
        picked = [at for at in picked if f"{index.pods[at].name}-".startswith(f"{workload.name}-")]
    named = () if strictly and selector else index.by_name.get(workload.name, ())
    return {at for at in (*named, *picked) if same_namespace(workload.namespace, index.pods[at].namespace) is not False}


def own_selector(workload: Workload) -> Term:
    """The workload's pod selector, or else its pods' labels, without the values that only this render has."""
    labels = tuple(Requirement(key, "In", (value,)) for key, value in workload.stable_labels.items())
    return tuple(each for each in workload.pod_selector or labels if not is_made_up(str(each)))
