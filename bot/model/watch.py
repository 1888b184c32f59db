"""The watch on a default branch: what one audit saw, and the faults that are remembered between audits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.model.review import Finding, Review

Traits = Mapping[str, Sequence[str]]  # a node's name → what it has, such as "label disk=ssd"


class Round(NamedTuple):
    """One audit of the default branch."""

    review: Review
    trouble: tuple[tuple[Finding, str], ...]  # each finding that stops something, with the cluster; "" for any
    nodes: Mapping[str, Traits]  # of each cluster that was read
    unread: frozenset[str]  # the listed clusters that were not
    live: frozenset[str]
    private: frozenset[str]


class WatchedFault(NamedTuple):
    """One finding on one cluster. Issues and the database hold these, so only add fields, with defaults."""

    fingerprint: str
    cluster: str
    source: str
    what: str  # the workload, or else the finding's subject
    since: int  # seconds since the epoch
    commit: str  # the default branch's at that time
    changes: Sequence[str] = ()  # what had changed in the cluster since the round before
    gaps: Sequence[str] = ()  # a digest of each thing that was not checked in its source when it was last seen

    @property
    def key(self) -> tuple[str, str]:
        return self.fingerprint, self.cluster
