"""What a review asks of a scheduler. Kubernetes and Nomad both answer it, in `bot.schedulers`.

A source extracts the workloads, and each variant and cluster names its scheduler. A workload is only ever matched
against a cluster of the same one.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

from bot.model.map import MapNode
from bot.model.watch import Traits
from bot.scheduling import BaseVerdict, Difference

W = TypeVar("W")  # its workloads
C = TypeVar("C")  # its clusters
V = TypeVar("V", bound=BaseVerdict)


class Placed(NamedTuple):
    """A workload on a cluster as it stands."""

    verdict: BaseVerdict
    replicas: int  # those that get a node
    shortage: str = ""  # a clause, if some that must run at the same time get none
    free: Mapping[str, str] = {}  # what each node has free, by its name, where that is known


class Scheduler(Protocol[W, C, V]):
    def match(self, workload: W, cluster: C) -> V:
        """The verdict on empty nodes."""

    def place(self, workload: W, cluster: C, is_update: bool = False) -> Placed:
        """The verdict beside what runs there. Only in an update do the workload's own old pods take room."""

    def pair_up(self, before: Sequence[W], after: Sequence[W]) -> Sequence[tuple[W | None, W | None]]:
        """Each workload of one render with itself in another, also if it was renamed."""

    def differences(self, before: W | None, after: W | None) -> Iterable[Difference]:
        """Each placement field whose meaning differs."""

    def allowed(self, verdict: V) -> Collection[str]:
        """The names of the nodes that the workload may use, whether or not they are in service."""

    def constraints(self, workload: W) -> Iterable[tuple[str, str, str]]:
        """Each constraint's field, how it reads, and the word by which its line is found."""

    def not_in_inventory(self, cluster: C) -> tuple[str, ...]:
        """What can keep any workload off a node and is not in the cluster's inventory, such as "capacity"."""

    def unknown_fields(self, workload: W) -> Iterable[str]:
        """A sentence for the placement fields that cannot be known, on any cluster."""

    def not_checked(self, workload: W, verdicts: Sequence[V]) -> Iterable[str]:
        """A sentence for each other unknown that may have silenced a rule."""

    def stranded(self, workload: W) -> str:
        """What the workload will do when no node takes it, such as "stay Pending"."""

    def nodes(self, cluster: C) -> Sequence[MapNode]: ...

    def traits(self, cluster: C) -> Traits:
        """What each node has that decides placement and can be lost."""

    def drain(self, cluster: C, names: Collection[str]) -> tuple[C, str, int]:
        """The cluster in which those nodes take nothing, and a clause on what becomes of all that ran on them.

        The number counts the running pods that the repository does not deploy and that find no node.
        """

    def at_risk(self, workload: W, cluster: C) -> str:
        """A clause on why the workload may not survive the drain of that cluster, or nothing."""
