"""kube-scheduler's placement filters, in its order. Each names the nodes that it refuses."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from bot.placement.constraints import Placement, Requirement
from bot.placement.index import Index, Nodes
from bot.placement.nodes import CORDON, NOT_READY, UNREACHABLE, Taint
from bot.placement.runtime import tolerations_of
from bot.placement.workloads import Workload


class Reason(Enum):
    CORDONED = auto()
    NOT_READY = auto()
    TAINT = auto()
    SELECTOR = auto()
    TOPOLOGY = auto()


class Need(NamedTuple):
    """A hard condition on nodes, and the placement field that holds it."""

    field: str
    requirement: Requirement


class Refusal(NamedTuple):
    reason: Reason
    nodes: Nodes
    about: Taint | Requirement | None = None


def refusals(workload: Workload, index: Index) -> Iterator[Refusal]:
    """The nodes that each filter refuses. The sets overlap; the scheduler reports a node under the first."""
    placement = workload.placement
    # A pod with a nodeName skips the scheduler. The kubelet still checks its selector and NoExecute taints.
    assigned = bool(placement.node_name) and not workload.is_daemon
    tolerations = tolerations_of(workload)
    if not assigned and not any(map(CORDON.tolerated_by, tolerations)):
        yield Refusal(Reason.CORDONED, index.cordoned)
    blocking = ("NoExecute",) if assigned else ("NoSchedule", "NoExecute")
    for taint, nodes in index.taints.items():
        if taint.effect in blocking and not any(map(taint.tolerated_by, tolerations)):
            if taint.key == CORDON.key:
                yield Refusal(Reason.CORDONED, nodes, taint)
            elif taint.key in (NOT_READY.key, UNREACHABLE.key):
                yield Refusal(Reason.NOT_READY, nodes, taint)
            else:
                yield Refusal(Reason.TAINT, nodes, taint)
    yield from _selectors(placement, index)
    if not assigned:
        for _, requirement in topology_needs(placement):
            yield Refusal(Reason.TOPOLOGY, index.all & ~index.meeting(requirement), requirement)


def selected(placement: Placement, index: Index) -> Nodes:
    """The nodes that the placement's node name, node selector and node affinity allow."""
    nodes = index.all
    for refusal in _selectors(placement, index):
        nodes &= ~refusal.nodes
    return nodes


def label_needs(placement: Placement) -> list[Need]:
    return [Need(field, each) for field, each in placement.requirements() if field != "topologySpreadConstraints"]


def topology_needs(placement: Placement) -> list[Need]:
    keys = [("topologySpreadConstraints", each.topology_key) for each in placement.spread if each.hard]
    keys += [("affinity", each.topology_key) for each in placement.pod_affinity if each.hard]
    return [Need(field, Requirement(key, "Exists")) for field, key in keys]


def _selectors(placement: Placement, index: Index) -> Iterator[Refusal]:
    terms = placement.required
    one_term = terms is not None and len(terms) == 1 and bool(terms[0])
    needed = [each for field, each in label_needs(placement) if one_term or field != "affinity"]
    # The rarest first, so that the count names the label that is really missing.
    for requirement in sorted(needed, key=lambda each: index.meeting(each).bit_count()):
        yield Refusal(Reason.SELECTOR, index.all & ~index.meeting(requirement), requirement)
    if terms is not None and not one_term:
        refused = index.all
        for term in filter(None, terms):
            refused &= ~index.meeting_all(term)
        yield Refusal(Reason.SELECTOR, refused)
