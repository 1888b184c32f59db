"""What the bot knows of each platform, and the nodes that a pool of it has."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bot.clusters.inventory import Declaration
from bot.placement.cluster.nodes import ANY_NAME, UNLISTED, Node, Pool, Taint
from bot.placement.cluster.state import Plugin
from bot.placement.pod.constraints import HOSTNAME, NODE_NAME, Requirement, Term
from bot.placement.pod.labels import ADD_ON_LABELS, ARCH, COMPUTE_TYPE, DEPRECATED, INSTANCE_TYPE, OS, REGION, ZONE

NODE_POOL = "karpenter.sh/nodepool"


class Platform(NamedTuple):
    source: str  # where these facts are from
    pool_keys: tuple[str, ...] = ()  # keys whose value is the pool's name
    always: tuple[str, ...] = ()  # keys that every node has
    maybe: tuple[str, ...] = ()  # patterns of keys that a node may have
    labels: Mapping[str, str] = {}  # of every node
    taints: tuple[Taint, ...] = ()
    marks: tuple[str, ...] = ()  # an observed node with a `key=value` that starts like this is of the platform
    plugins: tuple[Plugin, ...] = ()
    is_managed: bool = False  # its provider runs the API server, and so no other plugin
    is_strict: bool = False  # it adds no node for a label that only an add-on sets
    controller: str = ""  # a workload with this in its name adds such nodes
    unseen: str = ""  # what to say where it adds nodes and its pools are not in sight


_CLOUD = (ZONE, REGION, INSTANCE_TYPE)
_AWS = ("topology.k8s.aws/*", "k8s.io/cloud-provider-aws", "vpc.amazonaws.com/*", "aws.amazon.com/*")
_AZURE = ("kubernetes.azure.com/*", "storageprofile", "storagetier", "accelerator", "kubernetes.io/role")
_RESOURCES = (Plugin.EXTENDED_RESOURCE_TOLERATION,)
_NAMESPACES = (Plugin.POD_NODE_SELECTOR, Plugin.POD_TOLERATION_RESTRICTION)
# No declaration says which add-ons and CSI drivers run, so any node may have their labels.
_CSI_LABELS = "topology.*csi*/*"

_EKS = Platform(
    "Amazon EKS User Guide: managed node groups, and platform versions",
    ("eks.amazonaws.com/nodegroup",),
    (*_CLOUD, "eks.amazonaws.com/capacityType"),
    (
        *(f"eks.amazonaws.com/{name}" for name in ("nodegroup*", "sourceLaunchTemplate*", "capacity*", "instance-*")),
        *("alpha.eksctl.io/*", "k8s.amazonaws.com/*", "bottlerocket.aws/*", *_AWS),
    ),
    marks=("eks.amazonaws.com/", "topology.k8s.aws/"),
    plugins=_RESOURCES,
    is_managed=True,
)
_GKE = Platform(
    "GKE documentation: node pools, Arm workloads and ComputeClasses; open-policy-agent/gatekeeper#1120",
    ("cloud.google.com/gke-nodepool",),
    _CLOUD,
    ("cloud.google.com/*", "*.gke.io/*"),
    marks=("cloud.google.com/",),
    plugins=(*_RESOURCES, Plugin.GKE_TOLERATIONS, Plugin.CRITICAL_PRIORITY_QUOTA),
    is_managed=True,
)
_KARPENTER = Platform(
    "Karpenter: pkg/apis/v1/labels.go, and Requirements.Compatible in pkg/scheduling",
    (NODE_POOL,),
    (*_CLOUD, "karpenter.sh/capacity-type"),
    (
        *("karpenter.sh/*", "karpenter.k8s.aws/*", "karpenter.azure.com/*", "node.kubernetes.io/windows-build"),
        *("eks.amazonaws.com/instance-*", COMPUTE_TYPE, "eks.amazonaws.com/nodeclass", *_AWS, *_AZURE),
    ),
    marks=("karpenter.",),
    plugins=_RESOURCES,
    is_managed=True,
    is_strict=True,
    controller="karpenter",
    unseen="Karpenter may add a node for it; list its NodePools under `pools`, or take a snapshot that may list them",
)

PLATFORMS: Mapping[str, Platform] = {
    "eks": _EKS,
    "eksctl": _EKS._replace(source="eksctl: usage/nodegroups", pool_keys=("alpha.eksctl.io/nodegroup-name",), marks=()),
    "eks-auto": _KARPENTER._replace(
        source="Amazon EKS User Guide: create a node pool for EKS Auto Mode",
        labels={COMPUTE_TYPE: "auto"},
        marks=(),
        controller="",
    ),
    "fargate": _EKS._replace(
        source="Amazon EKS User Guide: Fargate profiles; aws-observability/helm-charts#58",
        pool_keys=(),
        always=(ZONE, REGION),
        maybe=(),
        labels={COMPUTE_TYPE: "fargate"},
        taints=(Taint(COMPUTE_TYPE, "fargate"),),
        marks=(f"{COMPUTE_TYPE}=fargate",),
        is_strict=True,
    ),
    "gke": _GKE,
    "gke-provisioned": _GKE._replace(
        source="GKE documentation: node auto-provisioning, and workload separation",
        marks=(),
        plugins=(*_GKE.plugins, Plugin.WORKLOAD_SEPARATION),
    ),
    "gke-autopilot": _GKE._replace(
        source="GKE documentation: Autopilot's security measures, and workload separation",
        marks=(f"{HOSTNAME}=gk3-",),
        plugins=(*_GKE.plugins, Plugin.WORKLOAD_SEPARATION, Plugin.AUTOPILOT_CONSTRAINTS),
    ),
    "aks": Platform(
        "AKS documentation: labels, and the FAQ's admission controllers",
        ("kubernetes.azure.com/agentpool", "agentpool"),
        _CLOUD,
        (*_AZURE, "node-role.kubernetes.io/agent"),
        marks=("kubernetes.azure.com/",),
        plugins=(*_RESOURCES, *_NAMESPACES),
        is_managed=True,
    ),
    "ibm": Platform(
        "IBM Cloud Kubernetes Service documentation: worker pools",
        ("ibm-cloud.kubernetes.io/worker-pool-name",),
        _CLOUD,
        ("ibm-cloud.kubernetes.io/*", "arch", "node-role.kubernetes.io/worker", "node.openshift.io/*"),
    ),
    "doks": Platform(
        "DigitalOcean Kubernetes documentation: managed elements",
        ("doks.digitalocean.com/node-pool",),
        (REGION, INSTANCE_TYPE),
        ("doks.digitalocean.com/*", "region"),
    ),
    "openshift": Platform(
        "OpenShift documentation: project-wide node selectors, and default admission plugins",
        maybe=(*_CLOUD, "node.openshift.io/*"),
        marks=("node.openshift.io/",),
        plugins=(*_NAMESPACES, Plugin.PROJECT_NODE_SELECTOR),
    ),
    "karpenter": _KARPENTER,
    "autoscaler": Platform(
        "The cluster autoscaler: clusterstate/api/types.go",
        maybe=_CLOUD,
        controller="cluster-autoscaler",
        unseen="an autoscaler may add a node for it; list the file that declares its pools under `pools`",
    ),
    "cluster-api": Platform("The Cluster API Book: metadata propagation", maybe=(*_CLOUD, "*.cluster.x-k8s.io/*")),
    "talos": Platform(
        "Talos documentation: node labels, and workers on the control plane",
        maybe=(*_CLOUD, "extensions.talos.dev/*", "node.cloudprovider.kubernetes.io/*"),
    ),
    "k3s": Platform(
        "k3s: pkg/cloudprovider/instances.go, and the role labels that its server sets",
        always=(INSTANCE_TYPE,),
        maybe=("k3s.io/*", "*.k3s.cattle.io/*", "plan.upgrade.cattle.io/*"),
    ),
    "kind": Platform("kind: pkg/cluster/internal/create/actions/kubeadminit/init.go"),
}
_ANY_PLATFORM = Platform("", maybe=_CLOUD)


def label_in(key: str, values: Iterable[str]) -> Term:
    """A term saying that a label has one of these values. It is empty if no value is given."""
    choices = tuple(sorted({value for value in values if value}))
    return (Requirement(key, "In", choices),) if choices else ()


def unnamed_pool(platform: str) -> Term:
    """A term saying that the platform's pool labels exist, with unknown values."""
    return tuple(Requirement(key, "Exists") for key in PLATFORMS[platform].pool_keys)


def pool_of(declared: Declaration, default_platform: str | None = None) -> Pool:
    name = declared.platform or default_platform or ""
    platform = PLATFORMS.get(name, _ANY_PLATFORM)
    labels, unknown = {**platform.labels, **declared.labels}, []
    for fact in declared.implied:
        if fact.operator == "In" and len(fact.values) == 1:
            labels.setdefault(fact.key, fact.values[0])
        else:
            unknown.append(fact)
    defaults = {OS: "linux"} | (
        {HOSTNAME: declared.name} if declared.machine else dict.fromkeys(platform.pool_keys, declared.name)
    )
    stated = {*labels, *(fact.key for fact in unknown)}
    labels |= {key: value for key, value in defaults.items() if key not in stated}
    unknown += [
        Requirement(key, "Exists") for key in (HOSTNAME, ARCH, *platform.always) if key not in {*stated, *labels}
    ]
    # The kubelet and the cloud controllers still set the deprecated names of these labels.
    aliases = {new: old for old, new in DEPRECATED.items() if new in (OS, ARCH, *platform.always)}
    labels = {aliases[key]: value for key, value in labels.items() if key in aliases} | labels
    unknown += [Requirement(aliases[each.key], each.operator, each.values) for each in unknown if each.key in aliases]
    node = Node(
        declared.name,
        {key: value for key, value in labels.items() if key not in declared.later},
        (*declared.taints, *platform.taints),
        unknown=tuple(unknown if declared.machine else [*unknown, ANY_NAME]),
        optional=(*declared.maybe, *platform.maybe, _CSI_LABELS, *(() if platform.is_strict else ADD_ON_LABELS)),
        is_pool=not declared.machine,
        size=1 if declared.machine else declared.size,
        allocatable=declared.allocatable,
        largest=declared.largest,
        later=(*declared.later, *(ADD_ON_LABELS if platform.is_strict else ())),
        hides_taints=declared.hides_taints and not declared.machine,
    )
    if declared.is_unseen:
        node = UNLISTED._replace(name=declared.name, doubt=platform.unseen or PLATFORMS["autoscaler"].unseen)
    return Pool(
        node,
        declared.labels,
        (*declared.taints, *declared.refused_taints),
        () if declared.is_unseen else _members(declared, platform),
        declared.elastic,
        declared.path,
        declared.line,
        (*declared.refused_labels, *declared.refused_taints),
        name,
        declared.startup_taints,
    )


def _members(declared: Declaration, platform: Platform) -> Term:
    if declared.machine:
        return (Requirement(NODE_NAME, "In", (declared.name,), on_field=True),)
    labels = declared.match or dict.fromkeys(platform.pool_keys[:1], declared.name)
    return tuple(Requirement(key, "In", (value,)) for key, value in labels.items())
