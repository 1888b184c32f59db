"""What a rule sees: one variant of one source at one revision, and what experiments showed about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from types import MappingProxyType
from typing import Any, Generic, NamedTuple

from typing_extensions import TypeVar

from bot.model.rendering import FileRole, RenderFailure, ValuePath, Variant
from bot.model.review import Location, Skip, Values
from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.references import Reference
from bot.placement.cluster.state import ClusterState
from bot.placement.match.verdict import Verdict
from bot.placement.pod.constraints import PodTerm, Requirement
from bot.placement.pod.workloads import Workload
from bot.scheduling import BaseCluster, BaseVerdict, BaseWorkload

W = TypeVar("W", bound=BaseWorkload, default=Workload, covariant=True)
C = TypeVar("C", bound=BaseCluster, default=Cluster, covariant=True)
V = TypeVar("V", bound=BaseVerdict, default=Verdict, covariant=True)
FactsKey = tuple[str, str, str]  # tells the Facts of one source and side apart: variant, switch and first workload


class Experiment(StrEnum):
    """A kind of evidence. Only those that an active rule needs are gathered."""

    CAUSES = "causes"  # the origins of site-specific constraints, also of workloads behind switches
    VALUES = "values"  # what becomes of each placement value once it is set
    CLASSES = "classes"  # the origins of the storage, priority and runtime classes that a chart names
    OVERRIDES = "overrides"  # the defaults that survive an override


class Origin(NamedTuple):
    """Where a site-specific requirement comes from, and what removes it."""

    role: FileRole
    location: Location | None
    in_repository: bool = True  # False: inside a packaged or downloaded chart
    values_path: str = ""
    clears: Values | None = None  # an override that was seen to remove it and keep the workload
    clears_safely: Values | None = None  # the same with an affinity that keeps it off control-plane nodes
    constant: bool = False  # every value that could reach it was tried, and none removes it


class Symptom(Enum):
    """What goes wrong with a placement value. A comment says what the fault's `names` are."""

    UNREAD = auto()  # the values of that field that the templates do read
    ONLY_TESTED = auto()  # the same
    DEAD_SECTION = auto()  # the section that no template reads
    BORROWED = auto()  # the value of another component that the workload takes instead
    NOT_FROM_ROOT = auto()
    LACKS_SECTION = auto()  # the section that has no default
    MISSPELT = auto()  # the value that was meant
    NEEDS_OTHER_VALUE = auto()  # that value
    NEEDS_OTHER_OFF = auto()  # that switch
    HIDDEN_BY_DEFAULT = auto()  # the values whose defaults hide it
    REFUSED = auto()  # the schema's objection, as a clause
    TWICE = auto()
    UNPROVEN = auto()  # the experiment failed for a reason that proves nothing
    BREAKS_RENDER = auto()  # Helm's error
    INVALID = auto()  # the API server's objection, as a clause
    OVERWRITTEN = auto()
    AS_TEXT = auto()  # the field
    PARTLY_INDENTED = auto()
    BESIDE_KEY = auto()  # the field
    WRONG_SHAPE = auto()  # the field
    WRONG_PATH = auto()  # where it lands, and where it should
    DROPPED_IN_VARIANT = auto()  # a variant in which it arrives, and one in which it does not
    PATCH_MATCHES_NOTHING = auto()  # the patch's target
    MISSES_WORKLOAD = auto()


class ValueFault(NamedTuple):
    """A placement value that does not do what its name says."""

    path: ValuePath
    field: str
    symptom: Symptom
    names: tuple[str, ...]
    location: Location | None
    workload: Workload | None = None
    seen_with: tuple[str, ...] = ()  # the switches and the variant that it takes to show
    set_in: str = ""  # the name of the values file that sets it, where the chart does not declare it
    library: str = ""  # the template of another chart that writes the pod spec, and so ought to print the value
    removable: tuple[ValuePath, ...] = ()  # the empty defaults to remove, where no pod could take the value
    lacks_root: bool = False  # a template reads it as `.Values` where the dot is something else
    silent: bool = False  # not worth telling, or a real variant's output shows it; but it is not gone either


class Reach(NamedTuple):
    """Where a placement value arrives once it is set."""

    field: str
    workloads: tuple[Workload, ...]
    location: Location | None  # a template line that prints it
    is_declared: bool  # a values file or the chart's documentation has it


class Unplaceable(NamedTuple):
    """A workload, and the placement fields that no value can give it."""

    workload: Workload
    fields: tuple[str, ...]
    location: Location  # of its `containers`


class ConstantClass(NamedTuple):
    """A class that a template names outright."""

    reference: Reference
    location: Location
    workload: Workload | None  # None: the class is that of a claim which no rendered pod mounts


class KeptDefault(NamedTuple):
    """Default selector entries that survive an override."""

    path: str
    kept: tuple[Requirement, ...]
    how: str  # "empty": it is `{}`; "merged": it has other keys; "null": Helm ignores it; "swallowed": it never arrives
    location: Location | None
    workload: Workload
    in_parent: bool = False  # the override is a parent chart's default for its subchart
    terms: tuple[PodTerm, ...] = ()  # the pod affinity and anti-affinity that survive


class Evidence(NamedTuple):
    """What the experiments showed about one variant."""

    origins: Mapping[tuple[str, Requirement], Origin] = MappingProxyType({})  # by workload key
    value_faults: tuple[ValueFault, ...] = ()
    kept_defaults: tuple[KeptDefault, ...] = ()
    class_origins: Mapping[tuple[str, Reference], Origin] = MappingProxyType({})  # by workload key
    constant_classes: tuple[ConstantClass, ...] = ()
    reach: Mapping[ValuePath, Reach] = MappingProxyType({})  # of the chart's values, in any variant
    read_values: tuple[ValuePath, ...] | None = None  # all that the templates may print or test, if that is known
    source_faults: tuple[ValueFault, ...] = ()  # the `value_faults` of all variants
    unplaceable: tuple[Unplaceable, ...] = ()
    is_own_chart: bool = False  # the source is a chart whose templates and defaults are in the repository
    versioned_labels: frozenset[tuple[str, str]] = frozenset()  # workload key, and a selector key that holds a version
    other_workloads: tuple[Workload, ...] = ()  # those of the source's other variants, and behind its switches
    untried_switches: tuple[str, ...] = ()  # the templates whose switched-off workloads the search did not get to


class Images(NamedTuple):
    """What registries said of the images that were asked about."""

    platforms: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # such as `linux/arm64`
    failures: Mapping[str, str] = MappingProxyType({})  # a clause on why there is no answer


@dataclass(frozen=True)
class Facts(Generic[W, C, V]):
    """All that a rule sees: one variant of one source at one revision. By default it is of Kubernetes."""

    variant: Variant
    workloads: tuple[W, ...] = ()
    # As they are matched against `clusters`: with the source's RuntimeClasses applied, without what a ci/ file set.
    effective_workloads: tuple[W, ...] = ()
    clusters: tuple[C, ...] = ()  # those that this variant is matched against
    verdicts: Mapping[tuple[str, str], V] = field(default_factory=dict)  # by workload key and cluster name
    listed: tuple[C, ...] = ()  # all that have an inventory
    evidence: Evidence = field(default_factory=Evidence)
    portable_labels: tuple[str, ...] = ()
    source: str = ""
    switch: str = ""  # the values that were flipped to bring these workloads out, if any
    failure: RenderFailure | None = None
    failure_alone: RenderFailure | None = None  # also where it renders on top of another values file
    filled: tuple[str, ...] = ()  # the values that it demands, and that were made up for it
    skipped: tuple[Skip, ...] = ()  # what is missing from the render
    partial: bool = False  # the render stands in for output that could not be had
    assumed: frozenset[str] = frozenset()  # the defaults in it of variables that an optional Secret may set
    changed: frozenset[str] = frozenset()  # the files that the change edits; none in an audit
    before: "Facts[W, C, V] | None" = None  # at head: the same variant at base, or for a new variant base's defaults
    own: ClusterState = field(default_factory=ClusterState)  # the classes, claims and limits that this render creates
    images: Images = field(default_factory=Images)

    @property
    def key(self) -> FactsKey:
        return self.variant.name, self.switch, self.workloads[0].key if self.switch else ""

    @property
    def same_variant_before(self) -> "Facts[W, C, V] | None":
        return self.before if self.before and self.before.variant.name == self.variant.name else None

    @cached_property
    def effective_by_key(self) -> Mapping[str, W]:
        return {workload.key: workload for workload in self.effective_workloads}

    def each_verdict(self) -> Iterator[tuple[W, V]]:
        return ((self.effective_by_key[key], verdict) for (key, _), verdict in self.verdicts.items())

    def has_workload(self, workload: BaseWorkload) -> bool:
        return any(each.key == workload.key for each in self.workloads)


AnyFacts = Facts[Any, Any, Any]  # of either scheduler
