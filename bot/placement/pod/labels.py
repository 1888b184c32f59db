"""Which node labels any cluster can be expected to have, and which are specific to one site."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from enum import IntEnum
from fnmatch import fnmatchcase

from bot.placement.pod.constraints import HOSTNAME, Placement, Requirement

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
OS, ARCH = "kubernetes.io/os", "kubernetes.io/arch"
ZONE, REGION = "topology.kubernetes.io/zone", "topology.kubernetes.io/region"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
COMPUTE_CLASS, COMPUTE_TYPE = "cloud.google.com/compute-class", "eks.amazonaws.com/compute-type"
ON_FARGATE = Requirement(COMPUTE_TYPE, "In", ("fargate",))

DEPRECATED: Mapping[str, str] = {
    "beta.kubernetes.io/os": OS,
    "beta.kubernetes.io/arch": ARCH,
    "beta.kubernetes.io/instance-type": INSTANCE_TYPE,
    "failure-domain.beta.kubernetes.io/zone": ZONE,
    "failure-domain.beta.kubernetes.io/region": REGION,
    "node-role.kubernetes.io/master": CONTROL_PLANE,
}
# The kubelet sets these two labels to Go's names for its platform.
PLATFORMS: Mapping[str, tuple[str, ...]] = {
    OS: ("linux", "windows", "darwin", "freebsd"),
    ARCH: ("amd64", "arm64", "arm", "386", "ppc64le", "ppc64", "s390x", "riscv64", "loong64", "mips64le", "wasm"),
}
# A volume with one of these labels can only be mounted in that zone or region.
VOLUME_ZONE_KEYS = (ZONE, REGION, *(old for old, new in DEPRECATED.items() if new in (ZONE, REGION)))
_WELL_KNOWN = (OS, ARCH, HOSTNAME, ZONE, REGION, INSTANCE_TYPE, CONTROL_PLANE)
# Any cluster of the platform has these keys, but their values are one site's choice.
_SITE_VALUED = (
    *(HOSTNAME, ZONE, REGION, INSTANCE_TYPE, "kubernetes.io/role", "k3s.io/hostname", "topology.k8s.aws/zone-id"),
    *("eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name", "alpha.eksctl.io/cluster-name"),
    *("cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool", "kubernetes.azure.com/cluster", "agentpool"),
    *("karpenter.sh/nodepool", "karpenter.sh/provisioner-name", "kops.k8s.io/instancegroup"),
    *("ibm-cloud.kubernetes.io/worker-pool-name", "ibm-cloud.kubernetes.io/worker-pool-id"),
    *("doks.digitalocean.com/node-pool", "topology.gke.io/zone", "topology.*.csi.*/zone"),
)
# Add-ons that run on any platform set these on every node that they describe.
ADD_ON_LABELS = (
    *("feature.node.kubernetes.io/*", "*.feature.node.kubernetes.io/*", "nvidia.com/*", "amd.com/*", "beta.amd.com/*"),
    *("gpu.intel.com/*", "kubevirt.io/*", "*.node.kubevirt.io/*", "katacontainers.io/*"),
)
_VENDOR_LABELS = (
    *ADD_ON_LABELS,
    *("aws.amazon.com/*", "vpc.amazonaws.com/*", "karpenter.sh/*", "karpenter.k8s.aws/*", "karpenter.azure.com/*"),
    *("eks.amazonaws.com/*", "k8s.amazonaws.com/*", "sagemaker.amazonaws.com/*", "cloud.google.com/*", "*.gke.io/*"),
    *("kubernetes.azure.com/*", "node.openshift.io/*", "extensions.talos.dev/*", "bottlerocket.aws/*"),
)


_POOL_KEY = re.compile(r"(pool|node-?group|instancegroup)(-name)?$")


class Reach(IntEnum):
    """Where a requirement can be expected to hold."""

    ANYWHERE = 0
    ADD_ON = 1  # wherever a well-known add-on or cloud is
    SITE = 2


def _matches_any(key: str, patterns: Iterable[str]) -> bool:
    # Compiling a pattern is slow, so first rule out those whose longest literal part is not in the key.
    likely = (each for each in patterns if "?" in each or "[" in each or max(each.split("*"), key=len) in key)
    return any(fnmatchcase(key, pattern) for pattern in likely)


def is_private_key(key: str) -> bool:
    """Whether a label key is bare, or outside the domains of Kubernetes and of well-known add-ons and clouds."""
    domain = "." + key.rpartition("/")[0]
    return not (
        domain.endswith((".kubernetes.io", ".k8s.io"))
        or _matches_any(key, _VENDOR_LABELS)
        or _matches_any(key, _SITE_VALUED)
    )


def pool_in(labels: Mapping[str, str]) -> str:
    """The name of the pool that a node with these labels belongs to, or else its role, or nothing."""
    pools = sorted((is_private_key(key), value) for key, value in labels.items() if _POOL_KEY.search(key) and value)
    roles = sorted(key.rpartition("/")[2] for key in labels if key.startswith("node-role.kubernetes.io/"))
    return pools[0][1] if pools else roles[0] if roles else ""


def is_own_key(requirement: Requirement) -> bool:
    """Whether the key itself is site-specific, so that no other value would make the requirement portable."""
    role = requirement.key.startswith("node-role.kubernetes.io/")
    return not requirement.on_field and (role or is_private_key(requirement.key))


def impossible(placement: Placement) -> list[tuple[str, Requirement]]:
    """The requirements for an operating system or architecture that no kubelet reports, unless a term avoids them."""

    def is_impossible(each: Requirement) -> bool:
        known = PLATFORMS.get(DEPRECATED.get(each.key, each.key))
        return known is not None and each.operator == "In" and bool(each.values) and set(known).isdisjoint(each.values)

    has_way_out = any(term and not any(map(is_impossible, term)) for term in placement.required or ())
    found = ((field, each) for field, each in placement.requirements() if is_impossible(each))
    return list(dict.fromkeys((field, each) for field, each in found if not (field == "affinity" and has_way_out)))


def nearest_well_known(key: str) -> str | None:
    """The standard label that `key` looks like a misspelling of."""
    if key in _WELL_KNOWN:
        return None
    by_name = {each.rpartition("/")[2]: each for each in _WELL_KNOWN}
    found = get_close_matches(key.rpartition("/")[2].lower(), list(by_name), 1, 0.8)
    return by_name[found[0]] if found else None


def reach(requirement: Requirement, portable: Iterable[str] = ()) -> Reach:
    key = DEPRECATED.get(requirement.key, requirement.key)
    if not requirement.needs_label or key == CONTROL_PLANE or _matches_any(requirement.key, portable):
        return Reach.ANYWHERE
    if requirement.on_field or is_own_key(requirement):
        return Reach.SITE
    if _matches_any(key, _SITE_VALUED):
        # A list of instance types describes hardware that every account of that cloud can have.
        hardware = key == INSTANCE_TYPE and len(requirement.values) > 4
        return Reach.ANYWHERE if requirement.operator != "In" else Reach.ADD_ON if hardware else Reach.SITE
    return Reach.ADD_ON if _matches_any(key, _VENDOR_LABELS) else Reach.ANYWHERE


def is_unwanted(requirement: Requirement, portable: Iterable[str] = ()) -> bool:
    """Whether an entry of a default selector is deprecated or site-specific, so that an override should drop it."""
    return requirement.key in DEPRECATED or reach(requirement, portable) is Reach.SITE


def site_specific(placement: Placement, portable: tuple[str, ...] = ()) -> list[tuple[str, Requirement]]:
    """The site-specific requirements with their fields. A node affinity with one portable term has none."""
    terms = [term for term in placement.required or () if term]
    has_portable_term = any(all(reach(each, portable) < Reach.SITE for each in term) for term in terms)
    found = (
        (field, requirement)
        for field, requirement in placement.requirements()
        if reach(requirement, portable) is Reach.SITE and not (field == "affinity" and has_portable_term)
    )
    return list(dict.fromkeys(found))
