"""Terraform and OpenTofu: `show -json` of a state or a plan, and state files. Only the fields named here are read."""

from collections.abc import Callable, Iterator, Mapping

from bot.clusters.inventory import Declaration, File, Inventory, is_true
from bot.clusters.platforms import label_in, unnamed_pool
from bot.clusters.taints import BadEntry, taints
from bot.placement.cluster.nodes import Taint
from bot.placement.pod.constraints import Requirement, Term
from bot.placement.pod.labels import ARCH, INSTANCE_TYPE, OS, ZONE
from bot.placement.pod.parsing import integer, labels
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_maps, as_text, as_texts

_GKE_ARM = ("t2a-", "c4a-", "n4a-", "a4x-")


def read(file: File) -> Inventory | None:
    top = file.first
    if not ("format_version" in top or "terraform_version" in top or ("resources" in top and "version" in top)):
        return None
    found = [
        (kind in _CLUSTERS, _named(pool, name)._replace(line=file.line_of_name(pool.name or name)))
        for kind, name, values in _resources(top)
        if kind in _READERS
        for pool in _READERS[kind](values)
    ]
    # A cluster's state also lists the pools that are resources of their own.
    own = {(pool.platform, pool.name) for inline, pool in found if not inline}
    pools = tuple(pool for inline, pool in found if not (inline and (pool.platform, pool.name) in own))
    if not pools:
        raise BadEntry("this Terraform state has no worker pool of IBM Cloud, EKS, GKE or AKS")
    return Inventory(declarations=pools)


def _named(pool: Declaration, resource: str) -> Declaration:
    """The pool with a name. In a plan, one that is generated from a prefix is not known, nor is its label."""
    if pool.name:
        return pool
    return pool._replace(name=resource or "unnamed", implied=pool.implied + unnamed_pool(pool.platform or ""))


def _resources(top: Raw) -> Iterator[tuple[str, str, Raw]]:
    modules = [as_map(top, "planned_values", "root_module") or as_map(top, "values", "root_module") or top]
    for module in modules:
        modules += as_maps(module.get("child_modules"))
        for resource in as_maps(module.get("resources")):
            if resource.get("mode") != "data":
                instances = [as_map(each, "attributes") for each in as_maps(resource.get("instances"))]
                for values in filter(None, [as_map(resource, "values"), *instances]):
                    yield as_text(resource.get("type")), as_text(resource.get("name")), values


def _block(values: Raw, name: str) -> Raw:
    return next(iter(as_maps(values.get(name))), {})


def _label_if(key: str, value: str, holds: bool) -> Term:
    return label_in(key, [value]) if holds else (Requirement(key, "DoesNotExist"),)


def _ibm(values: Raw, name: str = "") -> Iterator[Declaration]:
    zones = [as_text(each.get("zone") or each.get("name")) for each in as_maps(values.get("zones"))]
    per_zone = integer(values.get("size_per_zone", values.get("worker_count")), 0)
    # The autoscaler is an add-on that the state need not show, so an empty pool is taken to wait for it.
    elastic = is_true(values.get("autoscale_enabled")) or not per_zone
    yield Declaration(
        name or as_text(values.get("worker_pool_name")),
        "ibm",
        labels(values.get("labels") or values.get("worker_labels")),
        taints(values.get("taints")),
        label_in(ZONE, zones),
        size=None if elastic else per_zone * len(zones) or None,
        elastic=elastic,
    )


def _ibm_cluster(values: Raw) -> Iterator[Declaration]:
    return _ibm({"worker_count": values.get("default_pool_size"), **values}, "default")


def _eks(values: Raw) -> Iterator[Declaration]:
    scaling, image = _block(values, "scaling_config"), as_text(values.get("ami_type"))
    most = integer(scaling.get("max_size"), None)
    yield Declaration(
        as_text(values.get("node_group_name")),
        "eks",
        labels(values.get("labels")),
        taints(values.get("taint")),
        (
            *label_in(INSTANCE_TYPE, as_texts(values.get("instance_types"))),
            *label_in("eks.amazonaws.com/capacityType", as_texts(values.get("capacity_type"))),
            *label_in(ARCH, ["arm64" if "ARM_64" in image else "amd64" if "x86_64" in image else ""]),
            *label_in(OS, ["windows"] if image.startswith("WINDOWS") else []),
        ),
        size=most,
        elastic=most is None or most != scaling.get("min_size"),
    )


def _eks_cluster(values: Raw) -> Iterator[Declaration]:
    """The NodePools that Auto Mode brings."""
    config = _block(values, "compute_config")
    for name in as_texts(config.get("node_pools")) if is_true(config.get("enabled")) else ():
        is_system = name == "system"
        yield Declaration(
            name,
            "karpenter",
            taints=(Taint("CriticalAddonsOnly"),) * is_system,
            implied=(
                *label_in("eks.amazonaws.com/compute-type", ["auto"]),
                *label_in("karpenter.sh/capacity-type", ["on-demand"]),
                *label_in(ARCH, ["amd64", "arm64"] if is_system else ["amd64"]),
            ),
            elastic=True,
        )


def _gke(values: Raw) -> Iterator[Declaration]:
    config, scaling = _block(values, "node_config"), _block(values, "autoscaling")
    zones, machine = as_texts(values.get("node_locations")), as_text(config.get("machine_type"))
    accelerators = [as_text(each.get("type")) for each in as_maps(config.get("guest_accelerator"))]
    per_zone = integer(scaling.get("max_node_count") if scaling else values.get("node_count"), None)
    most = per_zone * len(zones) if per_zone is not None and (zones or not per_zone) else None
    # The taints that GKE adds for GPUs and sandboxes are left out: it adds their tolerations too. A plan does not show
    # the taint of Arm nodes yet.
    effective = config.get("effective_taints")
    is_arm = machine.startswith(_GKE_ARM)
    arm = [each for each in taints(effective) if each.key == ARCH] if effective else [Taint(ARCH, "arm64")] * is_arm
    yield Declaration(
        as_text(values.get("name")),
        "gke",
        labels(config.get("labels")),
        tuple(sorted({*taints(config.get("taint")), *arm})),
        (
            *label_in(ARCH, ["arm64"] if is_arm or arm else []),
            *label_in(ZONE, zones),
            *label_in(INSTANCE_TYPE, [machine]),
            *label_in("cloud.google.com/gke-accelerator", accelerators),
            *_label_if("cloud.google.com/gke-spot", "true", is_true(config.get("spot"))),
            *_label_if("cloud.google.com/gke-preemptible", "true", is_true(config.get("preemptible"))),
            *label_in(OS, ["windows"] if as_text(config.get("image_type")).upper().startswith("WINDOWS") else []),
        ),
        size=(integer(scaling.get("total_max_node_count"), 0) or most or None) if scaling else most,
        elastic=bool(scaling),
    )


def _gke_cluster(values: Raw) -> Iterator[Declaration]:
    for pool in as_maps(values.get("node_pool")):
        yield from _gke(pool)


def _aks(values: Raw, mode: str = "") -> Iterator[Declaration]:
    spot = values.get("priority") == "Spot"
    elastic = is_true(values.get("auto_scaling_enabled")) or is_true(values.get("enable_auto_scaling"))
    added = [Taint("kubernetes.azure.com/scalesetpriority", "spot")] if spot else []
    added += [Taint("CriticalAddonsOnly", "true")] if is_true(values.get("only_critical_addons_enabled")) else []
    yield Declaration(
        as_text(values.get("name")),
        "aks",
        labels(values.get("node_labels")),
        tuple(sorted({*taints(values.get("node_taints")), *added})),
        (
            *label_in(INSTANCE_TYPE, as_texts(values.get("vm_size"))),
            *label_in(OS, [as_text(values.get("os_type")).lower()]),
            *label_in("kubernetes.azure.com/mode", [mode or as_text(values.get("mode")).lower()]),
            *_label_if("kubernetes.azure.com/scalesetpriority", "spot", spot),
        ),
        size=integer(values.get("max_count" if elastic else "node_count"), None),
        elastic=elastic,
    )


def _aks_cluster(values: Raw) -> Iterator[Declaration]:
    for pool in as_maps(values.get("default_node_pool")):
        yield from _aks(pool, "system")


Reader = Callable[[Raw], Iterator[Declaration]]
_CLUSTERS: Mapping[str, Reader] = {
    "ibm_container_cluster": _ibm_cluster,
    "ibm_container_vpc_cluster": _ibm_cluster,
    "aws_eks_cluster": _eks_cluster,
    "google_container_cluster": _gke_cluster,
    "azurerm_kubernetes_cluster": _aks_cluster,
}
_READERS: Mapping[str, Reader] = {
    "ibm_container_worker_pool": _ibm,
    "ibm_container_vpc_worker_pool": _ibm,
    "aws_eks_node_group": _eks,
    "google_container_node_pool": _gke,
    "azurerm_kubernetes_cluster_node_pool": _aks,
    **_CLUSTERS,
}
