"""The objects of dynamic resource allocation, reduced to which driver a claim needs and which nodes have that."""

import re
from typing import NamedTuple

from bot.placement.pod.constraints import UNKNOWN, holds_unknown
from bot.placement.pod.parsing import integer
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_maps, as_text

_BY_DRIVER = re.compile(r"""\s*device\.driver\s*==\s*["']([\w.-]+)["']\s*(&&[^|?]*)?""")


class DeviceClass(NamedTuple):
    driver: str = ""  # empty: unknown
    is_selective: bool = False  # it takes only some of the driver's devices
    resource: str = ""  # the extended resource that it serves
    is_new: bool = False  # only the repository has it, so the inventory cannot know its driver's devices yet


class DeviceSlice(NamedTuple):
    driver: str
    node: str = ""  # empty: its devices may be reached from any node
    devices: int | None = None  # None: unknown, or pods can share one


class DeviceRequest(NamedTuple):
    device_class: str
    is_selective: bool = False  # it has selectors or constraints, or needs several devices
    devices: int = 1  # the fewest devices that it keeps from other pods


def trim_class(raw: Raw) -> Raw:
    spec = as_map(raw, "spec")
    expressions = [as_text(as_map(each, "cel").get("expression")) for each in as_maps(spec.get("selectors"))]
    found = next(filter(None, map(_BY_DRIVER.fullmatch, expressions)), None)
    return {**spec, "driver": found and found[1], "selective": len(expressions) > 1 or bool(found and found[2])}


def device_class(entry: Raw) -> DeviceClass:
    driver, resource = as_text(entry.get("driver")), as_text(entry.get("extendedResourceName"))
    return DeviceClass("" if UNKNOWN in driver else driver, entry.get("selective") is True, resource)


def trim_slice(raw: Raw) -> Raw:
    """A slice's own name is random, and one driver may have several on a node."""
    spec = as_map(raw, "spec")
    driver, node = as_text(spec.get("driver")) if spec.get("devices") else "", as_text(spec.get("nodeName"))
    devices, pool = as_maps(spec.get("devices")), as_map(spec, "pool")
    is_whole = node and pool.get("name") == node and pool.get("resourceSliceCount") == 1
    is_counted = is_whole and not any(each.get("allowMultipleAllocations") for each in devices)
    return {
        # The name keeps a slice that is counted from standing for one that is not.
        "name": "-".join(filter(None, (node, driver, "all" if is_counted else ""))) or "empty",
        "count": len(devices) if is_counted else None,
        "driver": driver or None,
        "nodeName": node or None,
    }


def device_slice(entry: Raw) -> DeviceSlice:
    return DeviceSlice(as_text(entry.get("driver")), as_text(entry.get("nodeName")), integer(entry.get("count"), None))


def trim_claim(raw: Raw) -> Raw | None:
    """None for a claim that was made for one pod from a template."""
    if any(each.get("kind") == "Pod" for each in as_maps(as_map(raw, "metadata").get("ownerReferences"))):
        return None
    devices, found = as_map(raw, "spec", "devices"), []
    for request in as_maps(devices.get("requests")):
        exact = as_map(request, "exactly") or request  # before v1beta2, a request held these fields itself
        is_selective = exact.get("selectors") or exact.get("count", 1) != 1 or devices.get("constraints")
        # Which one of `firstAvailable` is taken is unknown.
        name = as_text(exact.get("deviceClassName")) or UNKNOWN
        count = 0 if exact.get("adminAccess") else integer(exact.get("count"), 1)
        found.append(
            {"class": name} | ({"selective": True} if is_selective else {}) | ({} if count == 1 else {"count": count})
        )
    return {"devices": [{"class": UNKNOWN}] if holds_unknown(as_map(raw, "spec")) else found}


def requests(entry: Raw) -> tuple[DeviceRequest, ...]:
    listed = as_maps(entry.get("devices"))
    return tuple(
        DeviceRequest(as_text(each.get("class")) or UNKNOWN, bool(each.get("selective")), integer(each.get("count"), 1))
        for each in listed
    )
