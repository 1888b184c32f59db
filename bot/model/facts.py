"""What a rule sees: one variant of one source at one revision, and what experiments showed about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from bot.model.review import Location, Values
from bot.placement.constraints import Requirement
from bot.placement.nodes import Cluster
from bot.placement.workloads import Workload

ValuePath = tuple[str | int, ...]
Patch = Mapping[str, bytes]  # repository path → its new content


@dataclass(frozen=True)
class Variant:
    """A source with one list of values files."""

    name: str  # as shown to users; it pairs the variant with itself on the other side
    files: tuple[str, ...] = ()  # repository paths, the last one winning
    inline: Values = field(default_factory=dict, hash=False)
    bound: bool = False  # meant for one cluster, so that cluster's own labels are intended
    cluster: str | None = None  # which one; it need not be listed
    expected: bool = False  # it must render: the config names it


class FileRole(StrEnum):
    """What kind of file something is written in."""

    TEMPLATE = "template"
    DEFAULTS = "defaults"  # a chart's or subchart's values.yaml
    TEST = "test"  # a ci/ file
    OVERRIDE = "override"  # any other values, patch or manifest


class Origin(NamedTuple):
    """Where a site-specific requirement comes from, and the way out of it."""

    role: FileRole
    location: Location | None
    in_repository: bool = True  # False: inside a packaged or downloaded chart
    values_path: str = ""
    clears: Values | None = None  # an override that was seen to free the workload and keep it
    clears_safely: Values | None = None  # the same with an affinity that keeps it off control-plane nodes
    constant: bool = False  # every value that could reach it was tried, and none frees the workload
    patch: Patch | None = None  # proposed, to make a constant a value


class ValueFault(NamedTuple):
    """A placement value that does not do what its name says."""

    path: str
    field: str
    detail: str  # a clause that follows the value's name
    location: Location | None
    workload: Workload | None = None
    minor: bool = False  # it works, and only misses this workload
    advice: str = ""
    set_in: str = ""  # the name of the values file that sets it, where the chart does not declare it
    shown_by_output: bool = False  # a real variant's output has the fault already
    patch: Patch | None = None


class KeptDefault(NamedTuple):
    """Default selector entries that survive an override."""

    path: str
    kept: tuple[Requirement, ...]
    how: str  # "empty": it is `{}`; "merged": it has other keys; "null": Helm ignores it; "swallowed": it never arrives
    location: Location | None
    workload: Workload
    in_parent: bool = False  # the override is a parent chart's default for its subchart
    patch: Patch | None = None


class RenderFailure(NamedTuple):
    message: str
    location: Location | None = None
    exact: bool = True  # False: the line is one of the output, so the cause is only near it
    certain: bool = True  # False: it may be down to a dependency that could not be had


@dataclass(frozen=True)
class Evidence:
    origins: Mapping[tuple[str, Requirement], Origin] = field(default_factory=dict)  # by workload key
    value_faults: tuple[ValueFault, ...] = ()
    kept_defaults: tuple[KeptDefault, ...] = ()


@dataclass(frozen=True)
class Facts:
    variant: Variant
    workloads: tuple[Workload, ...] = ()
    # The workloads to judge against `clusters`: with RuntimeClasses of the source applied, without what a ci/ file set.
    effective_workloads: tuple[Workload, ...] = ()
    clusters: tuple[Cluster, ...] = ()  # those that this variant is judged against
    listed: tuple[Cluster, ...] = ()  # all that have an inventory
    evidence: Evidence = field(default_factory=Evidence)
    portable_labels: tuple[str, ...] = ()
    muted: frozenset[str] = frozenset()  # the rules that are turned off
    switch: str = ""  # the values that were flipped to bring these workloads out, if any
    failure: RenderFailure | None = None
    failure_alone: RenderFailure | None = None  # also where it renders on top of another values file
    before: Facts | None = None  # at head: the same variant at base, or for a new variant base's defaults

    @cached_property
    def effective_by_key(self) -> Mapping[str, Workload]:
        return {workload.key: workload for workload in self.effective_workloads}
