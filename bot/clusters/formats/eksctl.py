"""eksctl's ClusterConfig."""

from collections.abc import Iterator

from bot.clusters import pools
from bot.clusters.inventory import Declaration, File, Inventory, is_true
from bot.clusters.platforms import PLATFORMS, label_in
from bot.placement.pod.labels import INSTANCE_TYPE, OS, ZONE
from bot.placement.pod.parsing import integer
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_maps, as_text, as_texts

KINDS = ("ClusterConfig",)
_LABEL_TAG = "k8s.io/cluster-autoscaler/node-template/label/"


def read(file: File) -> Inventory | None:
    configs = [raw for raw in file.objects if as_text(raw.get("apiVersion")).startswith("eksctl.io/")]
    found = [each for raw in configs for each in _pools(pools.marked(raw))]
    lined = tuple(each._replace(line=file.line_of_name(each.name)) for each in found)
    return Inventory(declarations=lined) if configs else None


def _pools(config: Raw) -> Iterator[Declaration]:
    yield from (_group(each, is_managed=False) for each in as_maps(config.get("nodeGroups")))
    yield from (_group(each, is_managed=True) for each in as_maps(config.get("managedNodeGroups")))
    for each in as_maps(config.get("fargateProfiles")):
        yield pools.fargate(as_text(each.get("name")), each.get("selectors"))
    if is_true((auto := as_map(config, "autoModeConfig")).get("enabled")):
        yield from pools.auto_mode(auto.get("nodePools", ["general-purpose", "system"]))
    if config.get("karpenter"):
        yield pools.unseen("karpenter")


def _group(group: Raw, is_managed: bool) -> Declaration:
    name, taints = as_text(group.get("name")), group.get("taints")
    types = group.get("instanceTypes") or as_map(group, "instancesDistribution").get("instanceTypes")
    least, wanted, most = (integer(group.get(key), None) for key in ("minSize", "desiredCapacity", "maxSize"))
    found = pools.pool(
        name,
        "eksctl",
        group.get("labels"),
        [f"{key}={as_text(value) if ':' in as_text(value) else ':' + as_text(value)}" for key, value in taints.items()]
        if isinstance(taints, dict)
        else taints,
        (
            *label_in(PLATFORMS["eks"].pool_keys[0], [name] * is_managed),
            *label_in(INSTANCE_TYPE, as_texts(types or group.get("instanceType"))),
            *label_in(ZONE, as_texts(group.get("availabilityZones"))),
            *label_in(OS, ["windows"] * as_text(group.get("amiFamily")).startswith("Windows")),
        ),
        size=most if "maxSize" in group else wanted or None,
        elastic="maxSize" in group and (most is None or most != least),
    )
    # From zero, the autoscaler knows the labels of a group that EKS does not manage only by its tags.
    if not is_managed and least == 0 and not wanted and not is_true(group.get("propagateASGTags")):
        found = found._replace(
            later=tuple(key for key in found.labels if _LABEL_TAG + key not in as_map(group, "tags"))
        )
    return pools.named(found, "unnamed")
