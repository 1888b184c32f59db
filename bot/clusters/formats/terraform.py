"""Terraform and OpenTofu: `show -json` of a state or a plan, and state files."""

from collections.abc import Iterator

from bot.clusters.inventory import File, Inventory
from bot.clusters.taints import BadEntry
from bot.clusters.terraform.resources import PROVIDERS, Resource, pools_of
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_maps, as_text


def read(file: File) -> Inventory | None:
    top = file.first
    if not ("format_version" in top or "terraform_version" in top or ("resources" in top and "version" in top)):
        return None
    if not (pools := pools_of(_resources(top))):
        raise BadEntry(f"this Terraform state has no worker pool of {PROVIDERS}")
    return Inventory(declarations=tuple(each._replace(line=file.line_of_name(each.name)) for each in pools))


def _resources(top: Raw) -> Iterator[Resource]:
    modules = [as_map(top, "planned_values", "root_module") or as_map(top, "values", "root_module") or top]
    for module in modules:
        modules += as_maps(module.get("child_modules"))
        for resource in as_maps(module.get("resources")):
            if resource.get("mode") != "data":
                instances = [as_map(each, "attributes") for each in as_maps(resource.get("instances"))]
                for values in filter(None, [as_map(resource, "values"), *instances]):
                    yield Resource(as_text(resource.get("type")), as_text(resource.get("name")), values)
