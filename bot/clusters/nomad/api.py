"""Node objects as Nomad's API gives them, and as `snapshot --nomad` writes them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from bot.clusters.inventory import File, is_true
from bot.clusters.privacy import is_plain, is_secret_name
from bot.nomad.clients import NODE_KEYS, READY, Client, Device
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_maps, as_text

_NODE_FIELDS = dict(zip(NODE_KEYS, ("ID", "Name", "Datacenter", "NodeClass", "NodePool"), strict=True))
_SIZES = {"cpu": ("Cpu", "CpuShares"), "memory": ("Memory", "MemoryMB"), "disk": ("Disk", "DiskMB")}
# A snapshot keeps only the keys of these: addresses, and what changes by the minute.
_WITHHELD = re.compile(
    r"(?i)address|[._-]ip(v[46])?$|bytesfree|^attr\.cpu\.frequency"
    r"|^attr\.unique\.(network|platform|storage|advertise)\.|^attr\.consul\.dns\."
)
# Nomad finds these out by itself, and they hold no secret in any form. A plugin may set any other attribute.
_FINGERPRINTS = re.compile(
    r"attr\.((cpu|kernel|os|numa|plugins\.cni\.version)\..+|unique\.(hostname|consul\.name)"
    r"|platform\.\w+\.(instance-type|machine-type|vm-size|(placement\.availability-)?zone)"
    r"|(consul|vault)\.(.+\.)?datacenter|driver\.docker\.runtimes)"
)


def read(file: File) -> list[Client]:
    """The nodes in a file that holds one, a list of them, or several in a row."""
    found = [each for one in file.documents for each in (one if isinstance(one, list) else [one])]
    for number, raw in enumerate(found, 1):
        if not (as_text(as_map(raw).get("Name")) and as_text(as_map(raw).get("Datacenter"))):
            raise file.error(f'entry {number} is no Nomad node: it needs a "Name" and a "Datacenter"')
    return list(map(client_of, found))


def client_of(raw: Raw) -> Client:
    is_whole = "Meta" in raw  # Nomad's list of nodes leaves most fields out
    values = {key: as_text(raw.get(name)) for key, name in _NODE_FIELDS.items()}
    values |= {"node.pool": values["node.pool"] or "default", "node.unique.id": values["node.unique.id"] or UNKNOWN}
    for prefix, section in (("attr", "Attributes"), ("meta", "Meta")):
        for key, value in as_map(raw, section).items():
            values[f"{prefix}.{key}"] = UNKNOWN if value is None else as_text(value)
    resources, reserved = as_map(raw, "NodeResources"), as_map(raw, "ReservedResources")
    capacity = {
        name: total - _number(as_map(reserved, section).get(key))
        for name, (section, key) in _SIZES.items()
        if (total := _number(as_map(resources, section).get(key)))
    }
    cpu = as_map(resources, "Cpu")
    if isinstance(cores := cpu.get("ReservableCpuCores"), list):
        taken = as_map(reserved, "Cpu").get("ReservedCpuCores")
        capacity["cores"] = sum(each not in (taken if isinstance(taken, list) else ()) for each in cores)
    volumes = {name: is_true(as_map(each).get("ReadOnly")) for name, each in as_map(raw, "HostVolumes").items()}
    modes = frozenset(as_text(each.get("Mode")) or "host" for each in as_maps(resources.get("Networks")))
    return Client(
        name=values["node.unique.name"],
        values=values,
        maybe=("meta.",) * (not is_whole) + ("attr.",) * (not is_whole or "Attributes" not in raw),
        state=_state(raw),
        drivers=frozenset(_healthy(as_map(raw, "Drivers"))) if "Drivers" in raw else None,
        volumes=volumes if is_whole or "HostVolumes" in raw else None,
        networks=_networks(raw) if is_whole else None,
        modes=modes if "Networks" in resources else None,
        reserved_ports=as_text(as_map(reserved, "Networks").get("ReservedHostPorts")),
        capacity=capacity,
        core_mhz=_number(cpu.get("CpuShares")) // (_number(cpu.get("TotalCpuCores")) or 2**62),
        devices=tuple(map(_device, as_maps(resources.get("Devices")))) if resources else None,
    )


def _number(value: Any) -> int:
    return int(text) if (text := as_text(value)).isdecimal() and len(text) < 19 else 0


def _state(raw: Raw) -> str:
    if (status := as_text(raw.get("Status")) or READY) != READY:
        return status if status in ("down", "initializing", "disconnected") else "not ready"
    if is_true(raw.get("Drain")) or raw.get("DrainStrategy"):
        return "draining"
    return "ineligible" if raw.get("SchedulingEligibility") == "ineligible" else READY


def _healthy(drivers: Raw) -> Iterator[str]:
    return (name for name in drivers if all(is_true(as_map(drivers, name).get(key)) for key in ("Detected", "Healthy")))


def _networks(raw: Raw) -> dict[str, str]:
    """The host networks that have an address, or where the object does not say so, all that are configured."""
    configured = {
        name: as_text(as_map(each).get("ReservedPorts")) for name, each in as_map(raw, "HostNetworks").items()
    }
    interfaces = as_maps(as_map(raw, "NodeResources").get("NodeNetworks"))
    addresses = [address for each in interfaces for address in as_maps(each.get("Addresses"))]
    return {as_text(each.get("Alias")): as_text(each.get("ReservedPorts")) for each in addresses} or configured


def _device(raw: Raw) -> Device:
    healthy = sum(is_true(each.get("Healthy")) for each in as_maps(raw.get("Instances")))
    return Device(as_text(raw.get("Vendor")), as_text(raw.get("Type")), as_text(raw.get("Name")), healthy)


def snapshot(clients: Iterable[Client]) -> str:
    """The clients in the API's form, with only what placement needs. Sizes are less what is reserved."""
    return json.dumps([_trimmed(each) for each in sorted(clients, key=lambda each: each.name)], indent=1) + "\n"


def _may_publish(key: str, value: str) -> bool:
    if value == UNKNOWN or _WITHHELD.search(key) or is_secret_name(key):
        return False
    return is_plain(key, value) or bool(_FINGERPRINTS.fullmatch(key))


def _trimmed(client: Client) -> Raw:
    values, capacity = client.values, client.capacity
    node: dict[str, Any] = {name: values[key] for key, name in _NODE_FIELDS.items() if values[key] != UNKNOWN}
    is_up = client.state in (READY, "ineligible", "draining")
    node["Status"] = READY if is_up else client.state
    node["SchedulingEligibility"] = "ineligible" if is_up and client.state != READY else "eligible"
    node["Drain"] = client.state == "draining"
    for prefix, section in (("attr.", "Attributes"), ("meta.", "Meta")):
        if prefix not in client.maybe:
            node[section] = {
                key.removeprefix(prefix): value if _may_publish(key, value) else None
                for key, value in sorted(values.items())
                if key.startswith(prefix)
            }
    if client.drivers is not None:
        node["Drivers"] = {name: {"Detected": True, "Healthy": True} for name in sorted(client.drivers)}
    if client.volumes is not None:
        node["HostVolumes"] = {name: {"ReadOnly": flag} for name, flag in sorted(client.volumes.items())}
    node["HostNetworks"] = {name: {"ReservedPorts": ports} for name, ports in sorted((client.networks or {}).items())}
    resources: dict[str, Any] = {
        part: {key: capacity[name]} for name, (part, key) in _SIZES.items() if name in capacity
    }
    reserved: dict[str, Any] = {"Networks": {"ReservedHostPorts": client.reserved_ports}}
    if client.core_mhz and "cpu" in capacity:
        cores = -(-capacity["cpu"] // client.core_mhz)
        resources["Cpu"] = {"CpuShares": cores * client.core_mhz, "TotalCpuCores": cores}
        reserved["Cpu"] = {"CpuShares": cores * client.core_mhz - capacity["cpu"]}
    if "cores" in capacity:
        resources.setdefault("Cpu", {})["ReservableCpuCores"] = list(range(capacity["cores"]))
    if client.modes is not None:
        resources["Networks"] = [{"Mode": each} for each in sorted(client.modes)]
    if client.devices is not None:
        resources["Devices"] = [
            {"Vendor": vendor, "Type": kind, "Name": model, "Instances": [{"Healthy": True}] * healthy}
            for vendor, kind, model, healthy in client.devices
        ]
    return node | {"NodeResources": resources, "ReservedResources": reserved}
