"""Karpenter NodePools."""

from bot.clusters.inventory import Declaration, File, Inventory
from bot.clusters.taints import BadEntry, taints
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import DEPRECATED
from bot.placement.pod.parsing import integer, label_selector, labels
from bot.placement.pod.workloads import Raw
from bot.placement.validate.fields import NODE_OPERATORS
from bot.support.shapes import as_map, as_text


def read(file: File) -> Inventory | None:
    pools = [
        _pool(raw, file)
        for raw in file.objects
        if raw["kind"] == "NodePool" and as_text(raw.get("apiVersion")).startswith("karpenter.sh/")
    ]
    return Inventory(declarations=tuple(pools)) if pools else None


def _pool(raw: Raw, file: File) -> Declaration:
    name, template = as_text(as_map(raw, "metadata").get("name")), as_map(raw, "spec", "template")
    if not name or not template:
        raise BadEntry("a NodePool has no name or no template; is the file cut short?")
    spec = as_map(template, "spec")
    declared = labels(as_map(template, "metadata").get("labels"))
    requirements = label_selector({"matchExpressions": spec.get("requirements")}) or ()
    replicas = integer(as_map(raw, "spec").get("replicas"), None)
    # Startup taints are left out: an agent removes them, and Karpenter plans without them.
    return Declaration(
        name,
        "karpenter",
        {key: value for key, value in declared.items() if "${" not in value},
        taints(spec.get("taints")),
        implied=(
            *map(_implied, requirements),
            *(Requirement(key, "Exists") for key, value in declared.items() if "${" in value),
        ),
        size=replicas,
        elastic=replicas is None,
        line=file.line_of_name(name),
    )


def _implied(requirement: Requirement) -> Requirement:
    key = DEPRECATED.get(requirement.key, requirement.key)
    if requirement.operator not in NODE_OPERATORS or "${" in "".join(requirement.values):
        return Requirement(key, "Exists")
    return Requirement(key, requirement.operator, requirement.values)
