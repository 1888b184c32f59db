"""The pools of each provider's resources, and of the common modules. Only the fields named here are read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from bot.clusters import pools
from bot.clusters.inventory import Declaration, is_true
from bot.clusters.platforms import PLATFORMS, label_in, unnamed_pool
from bot.clusters.taints import taints
from bot.placement.cluster.nodes import Taint
from bot.placement.pod.constraints import UNKNOWN, Requirement, Term
from bot.placement.pod.labels import ARCH, INSTANCE_TYPE, OS, ZONE
from bot.placement.pod.parsing import integer
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_maps, as_text, as_texts

PROVIDERS = "EKS, GKE, AKS, IBM Cloud or DigitalOcean"

_GKE_ARM = ("t2a-", "c4a-", "n4a-", "a4x-")
_SPOT = "kubernetes.azure.com/scalesetpriority"


class Resource(NamedTuple):
    kind: str  # its type, or a module's source
    name: str
    values: Raw  # in code, any of them may be unknown


class Lined(dict[str, Any]):
    """A block or map of code, with the line on which it starts."""

    def __init__(self, entries: Raw, line: int) -> None:
        super().__init__(entries)
        self.line = line


def line_of(values: Raw) -> int:
    return values.line if isinstance(values, Lined) else 1


class _Unknown(dict[str, Any]):
    """A block or map of which nothing is known."""

    def get(self, *_: Any) -> Any:
        return UNKNOWN


def pools_of(resources: Iterable[Resource]) -> list[Declaration]:
    found = [
        (kind in _CLUSTERS, _of_block(pools.named(each, name), values))
        for kind, name, values in resources
        if kind in READERS
        for each in READERS[kind](values)
    ]
    # A cluster's state also lists the pools that are resources of their own.
    own = {(pool.platform, pool.name) for inline, pool in found if not inline}
    return [pool for inline, pool in found if not (inline and (pool.platform, pool.name) in own)]


def _of_block(pool: Declaration, values: Raw) -> Declaration:
    """A block that is repeated stands for several pools, so one's size is no limit."""
    is_repeated = "for_each" in values or values.get("count", 1) != 1
    return pool._replace(line=pool.line if pool.line > 1 else line_of(values), size=None if is_repeated else pool.size)


def _blocks(values: Raw, name: str) -> list[Raw]:
    """The blocks of that name. An attribute that holds a map counts as one."""
    found = values.get(name)
    listed = found if isinstance(found, list) else [found]
    return [
        _Unknown({UNKNOWN: ""}) if each == UNKNOWN else each
        for each in listed
        if each == UNKNOWN or isinstance(each, dict)
    ]


def _block(values: Raw, name: str) -> Raw:
    return next(iter(_blocks(values, name)), {})


def _entries(values: Raw, name: str) -> list[tuple[str, Raw]]:
    """The entries of a module's map of maps, each with its name."""
    found = _block(values, name)
    listed = ((key, _block(found, key)) for key in found)
    return [(as_text(each.get("name")) or key, each) for key, each in listed]


def _may_be_true(value: Any) -> bool:
    return value == UNKNOWN or is_true(value)


def _label_if(key: str, value: str, holds: Any) -> Term:
    return () if holds == UNKNOWN else label_in(key, [value]) if is_true(holds) else (Requirement(key, "DoesNotExist"),)


def _os(image: Any) -> Term:
    """An image that is not known is taken for Linux's, as nearly all are."""
    return label_in(OS, ["windows"] * as_text(image).upper().startswith("WINDOWS"))


def _ibm(values: Raw, name: str = "") -> Iterator[Declaration]:
    zones = [as_text(each.get("zone") or each.get("name")) for each in _blocks(values, "zones")]
    per_zone = integer(values.get("size_per_zone", values.get("worker_count")), 0)
    # The autoscaler is an add-on that the state need not show, so an empty pool is taken to wait for it.
    elastic = _may_be_true(values.get("autoscale_enabled")) or not per_zone or UNKNOWN in zones
    yield pools.pool(
        name or as_text(values.get("worker_pool_name")),
        "ibm",
        values.get("labels") or values.get("worker_labels"),
        values.get("taints"),
        label_in(ZONE, zones),
        size=None if elastic else per_zone * len(zones) or None,
        elastic=elastic,
    )


def _ibm_cluster(values: Raw) -> Iterator[Declaration]:
    return _ibm({"worker_count": values.get("default_pool_size"), **values}, "default")


def _eks(values: Raw) -> Iterator[Declaration]:
    found = _eks_group(as_text(values.get("node_group_name")), values, _block(values, "scaling_config"), "taint")
    yield _prefixed(found, as_text(values.get("node_group_name_prefix")).rstrip("-")) if not found.name else found


def _eks_group(name: str, values: Raw, scaling: Raw, taint_key: str) -> Declaration:
    image, most, listed = as_text(values.get("ami_type")), integer(scaling.get("max_size"), None), values.get(taint_key)
    return pools.pool(
        name,
        "eks",
        values.get("labels"),
        list(listed.values()) if isinstance(listed, dict) else listed,
        (
            *label_in(INSTANCE_TYPE, as_texts(values.get("instance_types"))),
            *label_in("eks.amazonaws.com/capacityType", as_texts(values.get("capacity_type"))),
            *label_in(ARCH, ["arm64" if "ARM_64" in image else "amd64" if "x86_64" in image else ""]),
            *_os(image),
        ),
        size=most,
        elastic=most is None or most != scaling.get("min_size"),
        line=line_of(values),
    )


def _prefixed(group: Declaration, prefix: str) -> Declaration:
    """The group whose real name, and so its label, only starts with this."""
    match = dict.fromkeys(PLATFORMS["eks"].pool_keys, prefix) if prefix and UNKNOWN not in prefix else {}
    return group._replace(match=match, implied=group.implied + unnamed_pool("eks") * bool(group.name))


def _eks_cluster(values: Raw) -> Iterator[Declaration]:
    config = _block(values, "compute_config") or _block(values, "cluster_compute_config")
    yield from pools.auto_mode(config.get("node_pools")) if _may_be_true(config.get("enabled")) else ()


def _fargate(values: Raw) -> Iterator[Declaration]:
    name = as_text(values.get("fargate_profile_name") or values.get("name"))
    yield pools.fargate(name, values.get("selector") or values.get("selectors"))


def _eks_module(values: Raw) -> Iterator[Declaration]:
    yield from _eks_cluster(values)
    defaults = _block(values, "eks_managed_node_group_defaults")
    inherited = dict.fromkeys(("labels", "taints"), UNKNOWN) if UNKNOWN in defaults else defaults
    for name, each in _entries(values, "eks_managed_node_groups"):
        yield from _eks_group_module(
            each if UNKNOWN in each else Lined({**inherited, **each, "name": name}, line_of(each))
        )
    for name, each in _entries(values, "fargate_profiles"):
        yield pools.fargate(name, each.get("selectors"))
    # Their labels and taints are in a bootstrap script. Before version 18, the module had other arguments.
    if any(values.get(each) for each in ("self_managed_node_groups", "node_groups", "worker_groups")):
        yield pools.pool("self-managed", "eks", UNKNOWN, UNKNOWN, unnamed_pool("eks"), elastic=True)


def _eks_group_module(values: Raw) -> Iterator[Declaration]:
    found = _eks_group(as_text(values.get("name")), values, values, "taints")
    yield found if values.get("use_name_prefix") is False else _prefixed(found, found.name)


def _gke(values: Raw) -> Iterator[Declaration]:
    config, scaling = _block(values, "node_config"), _block(values, "autoscaling")
    zones, machine = as_texts(values.get("node_locations")), as_text(config.get("machine_type"))
    accelerators = [as_text(each.get("type")) for each in _blocks(config, "guest_accelerator")]
    per_zone = integer(scaling.get("max_node_count") if scaling else values.get("node_count"), None)
    is_counted = per_zone is not None and ((zones and UNKNOWN not in zones) or not per_zone)
    most = (per_zone or 0) * len(zones) if is_counted else None
    # The taints that GKE adds for GPUs and sandboxes are left out: it adds their tolerations too. A plan does not show
    # the taint of Arm nodes yet.
    effective, is_arm = as_maps(config.get("effective_taints")), machine.startswith(_GKE_ARM)
    arm = [each for each in taints(effective) if each.key == ARCH] if effective else [Taint(ARCH, "arm64")] * is_arm
    found = pools.pool(
        as_text(values.get("name")),
        "gke",
        config.get("labels"),
        config.get("taint"),
        (
            *label_in(ARCH, ["arm64"] if is_arm or arm else []),
            *label_in(ZONE, zones),
            *label_in(INSTANCE_TYPE, [machine]),
            *label_in("cloud.google.com/gke-accelerator", [] if UNKNOWN in accelerators else accelerators),
            *_label_if("cloud.google.com/gke-spot", "true", config.get("spot")),
            *_label_if("cloud.google.com/gke-preemptible", "true", config.get("preemptible")),
            *_os(config.get("image_type")),
        ),
        size=(integer(scaling.get("total_max_node_count"), 0) or most or None) if scaling else most,
        elastic=bool(scaling),
        line=line_of(values),
    )
    yield found._replace(taints=tuple(sorted({*found.taints, *arm})))


def _gke_cluster(values: Raw) -> Iterator[Declaration]:
    if is_true(values.get("enable_autopilot")):
        yield pools.provisioned("gke-autopilot")
        return
    if values.get("enable_autopilot") == UNKNOWN or _may_be_true(_block(values, "cluster_autoscaling").get("enabled")):
        yield pools.provisioned("gke-provisioned")
    yield from (each for pool in _blocks(values, "node_pool") for each in _gke(pool))
    if "node_pool" not in values and not is_true(values.get("remove_default_node_pool")):
        yield from _gke({**values, "name": "default-pool"})


def _gke_module(values: Raw) -> Iterator[Declaration]:
    labels, listed = _block(values, "node_pools_labels"), _block(values, "node_pools_taints")
    for each in _blocks(values, "node_pools") or [{"name": "default-node-pool"}]:
        name = as_text(each.get("name"))
        keys = ("all", name) if UNKNOWN not in name else ("all", *labels, *listed)
        own = {key: value for one in keys for key, value in _block(labels, one).items()}
        config = {
            **{key: each.get(key) for key in ("machine_type", "image_type", "spot", "preemptible")},
            "labels": UNKNOWN if UNKNOWN in name else {"node_pool": name, "cluster_name": UNKNOWN, **own},
            "taint": UNKNOWN if UNKNOWN in name else [one for key in keys for one in _blocks(listed, key)],
        }
        yield from _gke(Lined({"name": name, "node_config": config, "autoscaling": UNKNOWN}, line_of(each)))
    if _may_be_true(_block(values, "cluster_autoscaling").get("enabled")):
        yield pools.provisioned("gke-provisioned")


def _aks(values: Raw, mode: str = "") -> Iterator[Declaration]:
    priority, is_critical = values.get("priority"), values.get("only_critical_addons_enabled")
    elastic = _may_be_true(values.get("auto_scaling_enabled")) or _may_be_true(values.get("enable_auto_scaling"))
    added = [Taint(_SPOT, "spot")] * (priority == "Spot") + [Taint("CriticalAddonsOnly", "true")] * is_true(is_critical)
    found = pools.pool(
        as_text(values.get("name")),
        "aks",
        values.get("node_labels"),
        values.get("node_taints"),
        (
            *label_in(INSTANCE_TYPE, as_texts(values.get("vm_size"))),
            *label_in(OS, [as_text(values.get("os_type")).lower()]),
            *label_in("kubernetes.azure.com/mode", [mode or as_text(values.get("mode")).lower()]),
            *_label_if(_SPOT, "spot", priority if priority == UNKNOWN else priority == "Spot"),
        ),
        size=integer(values.get("max_count" if elastic else "node_count"), None),
        elastic=elastic,
        line=line_of(values),
    )
    hides_taints = found.hides_taints or UNKNOWN in (priority, is_critical)
    yield found._replace(taints=tuple(sorted({*found.taints, *added})), hides_taints=hides_taints)


def _aks_cluster(values: Raw) -> Iterator[Declaration]:
    yield from (each for pool in _blocks(values, "default_node_pool") for each in _aks(pool, "system"))
    if _block(values, "node_provisioning_profile").get("mode") in ("Auto", UNKNOWN):
        yield pools.unseen("karpenter")


def _doks(values: Raw) -> Iterator[Declaration]:
    elastic = _may_be_true(values.get("auto_scale"))
    yield pools.pool(
        as_text(values.get("name")),
        "doks",
        values.get("labels"),
        values.get("taint"),
        label_in(INSTANCE_TYPE, as_texts(values.get("size"))),
        size=integer(values.get("max_nodes" if elastic else "node_count"), None),
        elastic=elastic,
        line=line_of(values),
    )


Reader = Callable[[Raw], Iterable[Declaration]]
_CLUSTERS: Mapping[str, Reader] = {
    "ibm_container_cluster": _ibm_cluster,
    "ibm_container_vpc_cluster": _ibm_cluster,
    "aws_eks_cluster": _eks_cluster,
    "google_container_cluster": _gke_cluster,
    "azurerm_kubernetes_cluster": _aks_cluster,
    "digitalocean_kubernetes_cluster": lambda values: (
        one for each in _blocks(values, "node_pool") for one in _doks(each)
    ),
}
# By a resource's type, or by a module's name in the registry.
READERS: Mapping[str, Reader] = {
    "ibm_container_worker_pool": _ibm,
    "ibm_container_vpc_worker_pool": _ibm,
    "aws_eks_node_group": _eks,
    "aws_eks_fargate_profile": _fargate,
    "google_container_node_pool": _gke,
    "azurerm_kubernetes_cluster_node_pool": _aks,
    "digitalocean_kubernetes_node_pool": _doks,
    **_CLUSTERS,
    "terraform-aws-modules/eks/aws": _eks_module,
    "terraform-aws-modules/eks/aws//modules/eks-managed-node-group": _eks_group_module,
    "terraform-aws-modules/eks/aws//modules/fargate-profile": _fargate,
    "terraform-google-modules/kubernetes-engine/google": _gke_module,
    **{
        f"terraform-google-modules/kubernetes-engine/google//modules/{beta}{name}": _gke_module
        for beta in ("", "beta-")
        for name in ("private-cluster", "private-cluster-update-variant", "public-cluster")
    },
    **{
        f"terraform-google-modules/kubernetes-engine/google//modules/beta-autopilot-{name}-cluster": lambda _: [
            pools.provisioned("gke-autopilot")
        ]
        for name in ("private", "public")
    },
}
