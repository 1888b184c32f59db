"""The labels that each platform adds to the nodes of a pool."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bot.clusters.inventory import Declaration
from bot.placement.cluster.nodes import ANY_NAME, Node, Pool, Taint
from bot.placement.pod.constraints import HOSTNAME, NODE_NAME, Requirement, Term
from bot.placement.pod.labels import ADD_ON_LABELS, ARCH, DEPRECATED, INSTANCE_TYPE, OS, REGION, ZONE


class Platform(NamedTuple):
    pool_keys: tuple[str, ...] = ()  # keys whose value is the pool's name
    always: tuple[str, ...] = ()  # keys that every node has
    maybe: tuple[str, ...] = ()  # patterns of keys that a node may have


_CLOUD = (ZONE, REGION, INSTANCE_TYPE)
_AWS = ("topology.k8s.aws/*", "k8s.io/cloud-provider-aws", "vpc.amazonaws.com/*", "aws.amazon.com/*")
_AZURE = ("kubernetes.azure.com/*", "storageprofile", "storagetier", "accelerator", "kubernetes.io/role")
# No declaration says which add-ons and CSI drivers run, so any node may have their labels.
_OPTIONAL_EVERYWHERE = (*ADD_ON_LABELS, "topology.*csi*/*")
PLATFORMS: Mapping[str, Platform] = {
    "eks": Platform(
        ("eks.amazonaws.com/nodegroup",),
        (*_CLOUD, "eks.amazonaws.com/capacityType"),
        ("eks.amazonaws.com/*", "alpha.eksctl.io/*", "k8s.amazonaws.com/*", "bottlerocket.aws/*", *_AWS),
    ),
    "gke": Platform(("cloud.google.com/gke-nodepool",), _CLOUD, ("cloud.google.com/*", "*.gke.io/*")),
    "aks": Platform(
        ("kubernetes.azure.com/agentpool", "agentpool"), _CLOUD, (*_AZURE, "node-role.kubernetes.io/agent")
    ),
    "ibm": Platform(
        ("ibm-cloud.kubernetes.io/worker-pool-name",),
        _CLOUD,
        ("ibm-cloud.kubernetes.io/*", "arch", "node-role.kubernetes.io/worker", "node.openshift.io/*"),
    ),
    "karpenter": Platform(
        ("karpenter.sh/nodepool",),
        (*_CLOUD, "karpenter.sh/capacity-type"),
        (
            *("karpenter.sh/*", "karpenter.k8s.aws/*", "karpenter.azure.com/*", *_AWS, *_AZURE),
            *("eks.amazonaws.com/instance-*", "eks.amazonaws.com/compute-type", "eks.amazonaws.com/nodeclass"),
        ),
    ),
    "talos": Platform(maybe=(*_CLOUD, "extensions.talos.dev/*", "node.cloudprovider.kubernetes.io/*")),
    "k3s": Platform(always=(INSTANCE_TYPE,), maybe=("k3s.io/*", "*.k3s.cattle.io/*", "plan.upgrade.cattle.io/*")),
    "kind": Platform(),
}
_ANY_PLATFORM = Platform(maybe=_CLOUD)


def label_in(key: str, values: Iterable[str]) -> Term:
    """A term saying that a label has one of these values. It is empty if no value is given."""
    choices = tuple(sorted({value for value in values if value}))
    return (Requirement(key, "In", choices),) if choices else ()


def unnamed_pool(platform: str) -> Term:
    """A term saying that the platform's pool labels exist, with unknown values."""
    return tuple(Requirement(key, "Exists") for key in PLATFORMS[platform].pool_keys)


def pool_of(declared: Declaration, default_platform: str | None = None) -> Pool:
    platform = PLATFORMS.get(declared.platform or default_platform or "", _ANY_PLATFORM)
    labels, unknown = dict(declared.labels), []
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
        labels,
        declared.taints,
        unknown=tuple(unknown if declared.machine else [*unknown, ANY_NAME]),
        optional=(*declared.maybe, *platform.maybe, *_OPTIONAL_EVERYWHERE),
        is_pool=not declared.machine,
        size=1 if declared.machine else declared.size,
        allocatable=declared.allocatable,
    )
    members = _members(declared, platform)
    taints = (*declared.taints, *declared.refused_taints)
    refused: tuple[str | Taint, ...] = (*declared.refused_labels, *declared.refused_taints)
    return Pool(node, declared.labels, taints, members, declared.elastic, declared.path, declared.line, refused)


def _members(declared: Declaration, platform: Platform) -> Term:
    if declared.machine:
        return (Requirement(NODE_NAME, "In", (declared.name,), on_field=True),)
    labels = declared.match or dict.fromkeys(platform.pool_keys[:1], declared.name)
    return tuple(Requirement(key, "In", (value,)) for key, value in labels.items())
