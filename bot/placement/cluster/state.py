"""What a cluster holds besides its nodes: classes, volumes, claims, limits and pods."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from bot.placement.cluster.devices import DeviceClass, DeviceRequest, DeviceSlice
from bot.placement.cluster.policies import Flavor, Mutation, PodFilter
from bot.placement.pod.budgets import Autoscaler, Budget
from bot.placement.pod.constraints import PodTerm, Term, Toleration, is_made_up
from bot.placement.pod.hooks import Hook
from bot.placement.pod.quantities import Amounts
from bot.placement.pod.storage import Claim, StorageClass, Volume
from bot.placement.pod.workloads import HostPort, Raw, Workload

_NONE: Amounts = MappingProxyType({})


class RuntimeClass(NamedTuple):
    node_selector: Term = ()
    tolerations: tuple[Toleration, ...] = ()
    overhead: Amounts = _NONE


class PriorityClass(NamedTuple):
    value: int | None  # None: unknown
    is_default: bool = False
    preempts: bool = True


BUILT_IN_PRIORITIES = {
    "system-cluster-critical": PriorityClass(2_000_000_000),
    "system-node-critical": PriorityClass(2_000_001_000),
}


class Limit(NamedTuple):
    """One item of a LimitRange."""

    type: str  # Container or Pod
    minimum: Amounts
    maximum: Amounts
    default_limits: Amounts
    default_requests: Amounts
    max_ratio: Amounts


class PodSecurity(NamedTuple):
    """What the API server's own config says of Pod Security."""

    level: str  # for a namespace without a label
    exempt: frozenset[str] = frozenset()  # namespaces


class Plugin(StrEnum):
    """A step of admission that only some platforms have."""

    EXTENDED_RESOURCE_TOLERATION = auto()
    POD_NODE_SELECTOR = auto()
    POD_TOLERATION_RESTRICTION = auto()
    PROJECT_NODE_SELECTOR = auto()
    GKE_TOLERATIONS = auto()  # of Arm nodes and of compute classes, for a pod that selects them
    CRITICAL_PRIORITY_QUOTA = auto()
    WORKLOAD_SEPARATION = auto()  # a node is made for a label that a pod both selects and tolerates
    AUTOPILOT_CONSTRAINTS = auto()


# The annotations of a namespace that these plugins read.
DEFAULT_TOLERATIONS = "scheduler.alpha.kubernetes.io/defaultTolerations"
NODE_SELECTORS = {
    "scheduler.alpha.kubernetes.io/node-selector": Plugin.POD_NODE_SELECTOR,
    "openshift.io/node-selector": Plugin.PROJECT_NODE_SELECTOR,
}


class Quota(NamedTuple):
    hard: Amounts  # empty if it has a scope
    priority_classes: tuple[str, ...] | None = ()  # those that its scope names; None: it may cover any


class Pod(NamedTuple):
    """A running pod, or the pod template of a workload that the repository deploys."""

    name: str  # of its controller, if it has one
    namespace: str
    labels: Mapping[str, str]
    node: str = ""
    requests: Amounts = _NONE
    host_ports: tuple[HostPort, ...] = ()
    anti_affinity: tuple[PodTerm, ...] = ()  # the required terms
    claims: tuple[str, ...] = ()
    priority: int = 0
    labels_known: bool = True
    controller: str = ""  # its kind, where the inventory tells


@dataclass(frozen=True, eq=False)
class ClusterState:
    """Objects by `name`, or by `namespace/name` for the kinds that have a namespace."""

    runtime_classes: Mapping[str, RuntimeClass] = field(default_factory=dict)
    priority_classes: Mapping[str, PriorityClass] = field(default_factory=dict)
    storage_classes: Mapping[str, StorageClass] = field(default_factory=dict)
    volumes: Mapping[str, Volume] = field(default_factory=dict)
    claims: Mapping[str, Claim] = field(default_factory=dict)
    limit_ranges: Mapping[str, tuple[Limit, ...]] = field(default_factory=dict)
    quotas: Mapping[str, Quota] = field(default_factory=dict)
    namespaces: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # labels, and admission's annotations
    device_classes: Mapping[str, DeviceClass] = field(default_factory=dict)
    device_slices: Mapping[str, DeviceSlice] = field(default_factory=dict)
    device_claims: Mapping[str, tuple[DeviceRequest, ...]] = field(default_factory=dict)
    device_templates: Mapping[str, tuple[DeviceRequest, ...]] = field(default_factory=dict)
    budgets: Mapping[str, Budget] = field(default_factory=dict)
    autoscalers: Mapping[str, Autoscaler] = field(default_factory=dict)
    scaled_objects: Mapping[str, Autoscaler] = field(default_factory=dict)
    policies: Mapping[str, tuple[Mutation, ...]] = field(default_factory=dict)
    flavors: Mapping[str, Flavor] = field(default_factory=dict)
    cluster_queues: Mapping[str, Mapping[tuple[str, ...], tuple[str, ...]]] = field(default_factory=dict)
    local_queues: Mapping[str, str] = field(default_factory=dict)  # the ClusterQueue of each
    node_pools: Mapping[str, Raw] = field(default_factory=dict)  # as they are written
    former_pools: Mapping[str, Raw] = field(default_factory=dict)  # the same before the change
    pods: tuple[Pod, ...] = ()
    plugins: frozenset[Plugin] = frozenset()
    knows_plugins: bool = False  # its provider chooses them, so it has no others
    fargate: tuple[PodFilter, ...] = ()  # the pods that its profiles take
    pod_security: PodSecurity | None = None  # None: unknown, or not configured
    implied_namespaces: frozenset[str] = frozenset()  # Argo CD makes them without labels, unless they exist
    hooks: Mapping[tuple[str, str], Hook] = field(default_factory=dict)  # of one render's objects, by field and key
    undeployed: Mapping[tuple[str, str], str] = field(
        default_factory=dict
    )  # an unlisted object's file, in the same way
    listed: frozenset[str] = frozenset()  # the fields above that the inventory lists in full; the others are unknown
    gone: frozenset[tuple[str, str]] = frozenset()  # the field and key of each object that the change removes
    taken: str = ""  # when the pods were listed, in ISO 8601
    deployed: tuple[Workload, ...] = ()  # what the repository runs on the cluster
    former: tuple[Workload, ...] = ()  # what it ran before the change, where the change alters or removes that
    added: frozenset[tuple[str, str]] = frozenset()  # the identities of the deployed workloads that it adds or alters
    has_unrendered: bool = False  # a source that could not be rendered may bring more objects

    def running(self, workloads: Iterable[Workload]) -> "ClusterState":
        """The same objects with those workloads deployed."""
        return replace(self, deployed=tuple(each for each in workloads if not each.is_volume))

    def lacks(self, section: str, key: str) -> bool:
        """Whether the cluster is known not to have this object."""
        absent = key not in getattr(self, section) and not is_made_up(key)
        return absent and (section in self.listed or (section, key) in self.gone)

    def claims_named(self, namespace: str, name: str) -> list[Claim]:
        return [self.claims[key] for key in keys_named(self.claims, namespace, name)]

    @cached_property
    def new(self) -> frozenset[tuple[str, str]]:
        """The identities of the deployed workloads that did not exist before the change."""
        return self.added - {each.identity for each in self.former}

    def at_base(self) -> list[Workload]:
        """The deployed workloads as they were before the change."""
        return [*self.former, *(each for each in self.deployed if each.identity not in self.added)]

    def fewest_replicas(self, workload: Workload) -> int | None:
        """How many pods the workload has when its autoscaler, if any, keeps the fewest. None if that is unknown."""
        return self._scale_of(workload).minimum

    def most_replicas(self, workload: Workload) -> int | None:
        scale = self._scale_of(workload)
        return scale.maximum or scale.minimum

    def _scale_of(self, workload: Workload) -> Autoscaler:
        for key, each in (*self.autoscalers.items(), *self.scaled_objects.items()):
            if each.target == str(workload) and key.partition("/")[0] in ("", workload.namespace):
                return each
        replicas = None if "replicas" in workload.unknown_traits else workload.replicas
        return Autoscaler(str(workload), replicas, replicas)

    def class_of(self, claim: Claim) -> StorageClass | None:
        """The claim's storage class, where it is known. Among several defaults it is not."""
        if claim.storage_class is not None:
            return self.storage_classes.get(claim.storage_class)
        defaults = [each for each in self.storage_classes.values() if each.is_default]
        return defaults[0] if len(defaults) == 1 else None

    def priority_of(self, workload: Workload) -> PriorityClass:
        if not workload.priority_class:
            return next((each for each in self.priority_classes.values() if each.is_default), PriorityClass(0))
        known = {**BUILT_IN_PRIORITIES, **self.priority_classes}
        return known.get(workload.priority_class, PriorityClass(None))


def keys_named(objects: Mapping[str, object], namespace: str, name: str) -> list[str]:
    """The keys of the objects that a pod may mean by this name. An empty namespace, on either side, is unknown."""
    for key in (f"{namespace}/{name}", f"{namespace or 'default'}/{name}", f"/{name}"):
        if key in objects:
            return [key]
    return [] if namespace else [key for key in objects if key.partition("/")[2] == name]
