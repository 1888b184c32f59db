"""Tell a destructive update, which needs a new allocation, from one that Nomad applies in place."""

import json
from typing import Any

from bot.placement.pod.workloads import Raw
from bot.support.cache import digest
from bot.support.shapes import as_map, as_maps

_OF_TASK = "Driver User Artifacts Vault Secrets Templates CSIPluginConfig VolumeMounts Identity Identities".split()
_OF_RESOURCES = "CPU Cores MemoryMB MemoryMaxMB SecretsMB Devices NUMA".split()
# Writing one of these out changes nothing.
_DEFAULTS = {
    "CPU": 100,
    "MemoryMB": 300,
    "SizeMB": 300,
    "HostNetwork": "default",
    "Count": 1,
    "Cluster": "default",
    "LeftDelim": "{{",
    "RightDelim": "}}",
    "GetterMode": "any",
    "RelativeDest": "local/",
    "PropagationMode": "private",
}


def allocation_digest(job: Raw, group: Raw) -> str:
    """Equal for two versions of a group if Nomad would keep its allocations, given that their nodes still fit."""
    connected = [each for each in as_maps(group.get("Services")) if each.get("Connect") is not None]
    parts = {
        **_only(group, "EphemeralDisk", "Volumes", "Consul", "Networks"),
        "Connect": [_connect(each) for each in connected],
        "Render": as_map(group, "RestartPolicy").get("RenderTemplates"),
    }
    tasks = {str(task.get("Name")): _task(job, group, task) for task in as_maps(group.get("Tasks"))}
    names = [job.get("Namespace") or "default", job.get("ID"), group.get("Name")]
    return digest(json.dumps([names, _set(parts), tasks], sort_keys=True))


def _task(job: Raw, group: Raw, task: Raw) -> list[Any]:
    settings = {
        **_only(task, *_OF_TASK, "Consul"),
        **_only(as_map(task, "Resources"), *_OF_RESOURCES, "Networks"),
        "Silent": as_map(task, "LogConfig").get("Disabled"),
        "Render": as_map(task, "RestartPolicy").get("RenderTemplates"),
    }
    # In these, an empty value is not the same as none.
    meta = {**as_map(job, "Meta"), **as_map(group, "Meta"), **as_map(task, "Meta")}
    return [_set(settings), as_map(task, "Config"), as_map(task, "Env"), meta]


def _connect(service: Raw) -> Raw:
    """A Connect service without its tags and its proxy's settings, which Consul updates."""
    connect = as_map(service, "Connect")
    sidecar = connect.get("SidecarService") is not None and [as_map(connect, "SidecarService").get("Port")]
    return {**_only(service, "PortLabel"), **_only(connect, "Native", "Gateway", "SidecarTask"), "Sidecar": sidecar}


def _only(raw: Raw, *keys: str) -> Raw:
    return {key: raw.get(key) for key in keys}


def _set(value: Any) -> Any:
    """The value without the fields that are empty or have their default."""
    if isinstance(value, list):
        return list(map(_set, value))
    if not isinstance(value, dict):
        return value
    return {key: kept for key, each in value.items() if (kept := _set(each)) and kept != _DEFAULTS.get(key)}
