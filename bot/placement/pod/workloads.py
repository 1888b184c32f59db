"""Anything that results in pods, reduced to what decides where they run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.placement.pod.budgets import Budget
from bot.placement.pod.constraints import RELEASE_NAME, Placement, Term
from bot.placement.pod.hooks import Hook
from bot.placement.pod.resources import Resources
from bot.placement.pod.security import Violation
from bot.placement.pod.storage import Claim
from bot.scheduling import BaseWorkload

Raw = Mapping[str, Any]  # a parsed YAML map
Path = tuple[str | int, ...]  # the keys and list indexes that lead to a value

CONTROLLERS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
ANY_ADDRESS = "0.0.0.0"
_HOST_PORT = re.compile(r"(?:(.+):)?([0-9]{1,5})(?:/(TCP|UDP|SCTP))?")
_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version", "version")


class Problem(NamedTuple):
    """Why the API server would reject a placement field or selector, or drop it."""

    field: str  # the top-level placement field, or "selector"
    subject: str  # what identifies it within the field: a label key, or a path without list indexes
    detail: str  # a clause, with `code` in backticks
    text: str  # what stands on the offending line, to find that line by
    absent: Path = ()  # the path of a custom resource's field, if the problem is that its kind has no such field
    is_layout: bool = False  # it lies in where a field stands, so no other content would mend it


class Parent(NamedTuple):
    """The part of another custom resource whose placement a workload takes."""

    kind: str
    name: str
    path: Path


class HostPort(NamedTuple):
    port: int
    protocol: str = "TCP"
    address: str = ANY_ADDRESS

    def __str__(self) -> str:
        """Such as `443`, or `192.0.2.1:53/UDP`."""
        address = "" if self.address == ANY_ADDRESS else f"{self.address}:"
        return f"{address}{self.port}" + ("" if self.protocol == "TCP" else f"/{self.protocol}")

    @staticmethod
    def parse(text: str) -> "HostPort | None":
        found = _HOST_PORT.fullmatch(text)
        return HostPort(int(found[2]), found[3] or "TCP", found[1] or ANY_ADDRESS) if found else None

    def conflicts_with(self, other: "HostPort") -> bool:
        addresses = {self.address, other.address}
        return self[:2] == other[:2] and (ANY_ADDRESS in addresses or len(addresses) == 1)


@dataclass(frozen=True)
class Workload(BaseWorkload):
    """One pod spec of one object. An object with several pod specs gives several workloads."""

    placement: Placement = field(default_factory=Placement)
    path: Path = ()  # of the pod spec within the object
    native: bool = True  # a built-in kind, so the API server's own validation applies
    pod_labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    labels_known: bool = True  # False: its pods may have labels besides `pod_labels`, or other values for them
    pod_selector: Term | None = None
    must_surge: bool = False  # a rolling update needs a node for one more pod before any may go
    host_ports: tuple[HostPort, ...] = ()
    host_network: bool = False
    privileged: bool = False
    resources: Resources = field(default_factory=Resources, hash=False)
    priority_class: str = ""
    claims: tuple[str, ...] = ()  # the names of the existing claims that it mounts
    claim_templates: tuple[Claim, ...] = ()  # the claims that are made for each pod
    first_ordinal: int = 0
    alternatives: tuple[Placement, ...] = ()  # what its operator may make of `placement`, where that is not known
    may_select_none: bool = False  # its selector picks the nodes to work on, even tainted ones. It may pick none
    parent: Parent | None = None
    runs_as: str = ""  # the kind of controller that runs the pods, where `kind` is a release or a custom resource
    is_suspended: bool = False
    queue: str = ""  # its LocalQueue of Kueue
    hook: Hook | None = None
    own_budget: Budget | None = None  # the disruption budget that its operator makes
    violations: tuple[Violation, ...] = ()  # of the Pod Security Standards
    volume_drivers: tuple[str, ...] = ()  # the CSI drivers that its pods register with their node
    images: tuple[str, ...] = field(default=(), compare=False)  # a new image alone moves no pod
    problems: tuple[Problem, ...] = ()
    unknown_traits: tuple[str, ...] = ()  # the fields besides placement that a rule reads and cannot know

    @property
    def part(self) -> str:
        """The path of the pod spec in its object, or nothing for a pod template or the top-level `spec`."""
        return "" if self.path[-1:] == ("spec",) else self.key.partition(":")[2]

    @property
    def is_controller(self) -> bool:
        """Whether the workload owns its pods through an immutable selector."""
        return self.native and self.kind in CONTROLLERS

    @property
    def is_daemon(self) -> bool:
        return "DaemonSet" in (self.kind, self.runs_as)

    @property
    def keeps_running(self) -> bool:
        """Whether it is known to have pods at all times, unlike a job."""
        return (self.runs_as or self.kind) in CONTROLLERS and (self.is_daemon or self.replicas > 0)

    @property
    def skips_scheduler(self) -> bool:
        """Whether `nodeName` assigns its pods. The DaemonSet controller turns that into a node affinity."""
        return bool(self.placement.node_name) and not self.is_daemon

    @property
    def identity(self) -> tuple[str, str]:
        """What tells the workload from the others in a cluster."""
        return self.namespace, self.key.partition("#")[0]

    def is_same_as(self, other: "Workload") -> bool:
        """Whether both may be one workload of a cluster, as when a chart is reviewed by itself and as a release."""
        if self.identity[1] == other.identity[1]:
            return self.namespace == other.namespace or not (self.namespace and other.namespace)
        one_is_renamed = (RELEASE_NAME in self.name) != (RELEASE_NAME in other.name)
        return one_is_renamed and (self.kind, self.template) == (other.kind, other.template)

    @property
    def stable_labels(self) -> dict[str, str]:
        """The pod labels without those that change with each release."""
        return {key: value for key, value in self.pod_labels.items() if key not in _VERSION_LABELS}

    @property
    def is_volume(self) -> bool:
        """Whether this is a PersistentVolume, which pins the pods that claim it whatever their tolerations."""
        return self.kind == "PersistentVolume"
