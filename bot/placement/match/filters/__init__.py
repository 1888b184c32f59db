"""kube-scheduler's filters, one to a file. Each yields the nodes that it refuses, and why."""

from enum import Enum, auto
from typing import NamedTuple

from bot.placement.cluster.nodes import Taint
from bot.placement.pod.constraints import Placement, Requirement
from bot.scheduling import Nodes


class Reason(Enum):
    DRAINED = auto()  # it is one of the nodes of `--without`
    CORDONED = auto()
    NOT_READY = auto()
    TAINT = auto()
    SELECTOR = auto()
    TOPOLOGY = auto()  # a node lacks the topology label
    FARGATE = auto()
    NO_FLAVOR = auto()  # Kueue never starts it
    PORT = auto()
    RESOURCE = auto()
    DEVICE = auto()  # no driver on the node offers a device that it claims
    VOLUME = auto()
    VOLUME_IN_USE = auto()
    SPREAD = auto()
    POD_AFFINITY = auto()
    POD_ANTI_AFFINITY = auto()
    NOT_ADMITTED = auto()  # no pod reaches the scheduler: a class or claim is missing, or a limit refuses it


DOWN = (Reason.CORDONED, Reason.NOT_READY)


class Need(NamedTuple):
    """A hard condition on nodes, and the placement field that holds it."""

    field: str
    requirement: Requirement


class Refusal(NamedTuple):
    reason: Reason
    nodes: Nodes
    clause: str  # what is wrong with the nodes, in the plural: "lack `disk=ssd`"
    private_clause: str = ""  # the same without anything that only the inventory tells, if that differs
    about: Taint | Requirement | None = None
    subject: str = ""  # the resource, claim, host port or topology key


def label_needs(placement: Placement) -> list[Need]:
    return [Need(field, each) for field, each in placement.requirements() if field != "topologySpreadConstraints"]


def topology_needs(placement: Placement) -> list[Need]:
    keys = [("topologySpreadConstraints", each.topology_key) for each in placement.spread if each.hard]
    keys += [("affinity", each.topology_key) for each in placement.pod_affinity if each.hard]
    return [Need(field, Requirement(key, "Exists")) for field, key in keys]
