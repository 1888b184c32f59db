"""What a review asks of a scheduler. Kubernetes and Nomad both answer it, in `bot.schedulers`.

A source extracts the workloads, and each variant and cluster names its scheduler. A workload is only ever matched
against a cluster of the same one.
"""

from collections.abc import Iterable, Sequence
from typing import Protocol

from bot.model.explanation import ExplainedCluster
from bot.placement.diff import Difference
from bot.placement.nodes import Cluster
from bot.placement.workloads import Workload


class Verdict(Protocol):
    """The nodes of one cluster that take a workload."""

    @property
    def workload(self) -> Workload: ...

    @property
    def feasible(self) -> bool: ...

    @property
    def fits(self) -> Sequence[str]:
        """The sorted names of those nodes."""

    @property
    def count(self) -> str:
        """Such as "3 of 5 nodes"."""

    @property
    def why(self) -> str:
        """The count of reasons for which the others refuse it."""


class Scheduler(Protocol):
    def match(self, workload: Workload, cluster: Cluster) -> Verdict:
        """The verdict on empty nodes."""

    def place(self, workload: Workload, cluster: Cluster) -> tuple[Verdict, int]:
        """The verdict on the cluster as it stands, and the number of replicas that get a node."""

    def differences(self, before: Workload | None, after: Workload | None) -> Iterable[Difference]:
        """Each placement field whose meaning differs."""

    def constraints(self, workload: Workload) -> Iterable[tuple[str, str, str]]:
        """Each constraint's field, how it reads, and the word by which its line is found."""

    def explain(self, workload: Workload, cluster: Cluster) -> ExplainedCluster:
        """Each node's verdict."""

    def untold(self, cluster: Cluster) -> tuple[str, ...]:
        """What can keep a workload off a node and is not in the cluster's inventory."""

    def unchecked(self, workload: Workload, before: Workload | None) -> Iterable[tuple[str, bool]]:
        """A reason for each part of its placement that is not checked, and whether that is a gap in this review."""

    def stranded(self, workload: Workload) -> str:
        """What it will do when no node takes it, such as "stay Pending"."""
