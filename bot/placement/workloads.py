"""Anything that results in pods, reduced to what decides where they run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.placement.constraints import Placement, Term

Raw = Mapping[str, Any]  # a parsed YAML map
Path = tuple[str | int, ...]  # the keys and list indexes that lead to a value

CONTROLLERS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")


@dataclass(frozen=True)
class Problem:
    """Why the API server would reject a placement field or selector, or drop it."""

    field: str  # the top-level placement field, or "selector"
    subject: str  # what identifies it within the field: a label key, or a path without list indexes
    detail: str  # a clause, with `code` in backticks
    text: str  # what stands on the offending line, to find that line by


@dataclass(frozen=True)
class Workload:
    """One pod spec of one object. An object with several pod specs gives several workloads."""

    kind: str
    name: str
    key: str  # identifies the workload across renders: unique in a render, without versions and hashes
    placement: Placement = field(default_factory=Placement)
    namespace: str = ""
    path: Path = ()  # of the pod spec within the object
    template: str = ""  # the file that the renderer says it came from; a hint, since a chart can forge it
    native: bool = True  # a built-in kind, so the API server's own validation applies
    pod_labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    pod_selector: Term | None = None
    replicas: int = 1
    must_surge: bool = False  # a rolling update needs a node for one more pod before any may go
    host_ports: tuple[int, ...] = ()
    host_network: bool = False
    privileged: bool = False
    extended_resources: tuple[str, ...] = ()  # those that its containers ask for, such as nvidia.com/gpu
    runs_as: str = ""  # the kind of controller that runs the pods, where `kind` is only that of a Helm release
    problems: tuple[Problem, ...] = ()
    unknown: tuple[str, ...] = ()  # placement fields that hold something which cannot be known

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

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
    def is_volume(self) -> bool:
        """Whether this is a PersistentVolume, which pins the pods that claim it whatever their tolerations."""
        return self.kind == "PersistentVolume"
