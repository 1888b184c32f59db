"""The host ports, claims and volume drivers of a pod spec."""

import re
from collections.abc import Iterator

from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.parsing import integer
from bot.placement.pod.storage import Claim, claim_of
from bot.placement.pod.workloads import ANY_ADDRESS, HostPort, Raw
from bot.support.shapes import as_map, as_maps, as_text, as_texts

_PLUGIN_FOLDER = re.compile(r"/plugins/([a-z0-9-]+(?:\.[a-z0-9-]+)+)(?:/|$)")
# DaemonSets without which a node has no driver, though they leave it to another pod to register it.
_DRIVER_MANAGERS = {"longhorn-manager": "driver.longhorn.io"}


def host_ports_of(spec: Raw) -> tuple[HostPort, ...]:
    """The host ports of the containers and sidecars. With `hostNetwork`, every container port is a host port."""
    sidecars = [each for each in as_maps(spec.get("initContainers")) if each.get("restartPolicy") == "Always"]
    found = []
    for container in as_maps(spec.get("containers")) + sidecars:
        for port in as_maps(container.get("ports")):
            implied = port.get("containerPort") if spec.get("hostNetwork") is True else None
            if number := integer(port.get("hostPort") or implied, 0):
                protocol, address = as_text(port.get("protocol")), as_text(port.get("hostIP"))
                found.append(HostPort(number, protocol or "TCP", address or ANY_ADDRESS))
    return tuple(dict.fromkeys(found))


def claim_names(spec: Raw) -> tuple[str, ...]:
    """The existing claims that the pod mounts."""
    names = (as_text(as_map(each, "persistentVolumeClaim").get("claimName")) for each in as_maps(spec.get("volumes")))
    return tuple(dict.fromkeys(name for name in names if name and UNKNOWN not in name))


def ephemeral_claims(spec: Raw) -> Iterator[Claim]:
    """The claims that Kubernetes makes for each pod from its generic ephemeral volumes. They have no name yet."""
    for volume in as_maps(spec.get("volumes")):
        if template := as_map(volume, "ephemeral", "volumeClaimTemplate", "spec"):
            yield claim_of("", "", template)


def volume_drivers(name: str, spec: Raw) -> tuple[str, ...]:
    """The CSI drivers that a DaemonSet registers. Each has a folder of its name among the kubelet's plugins."""
    if name in _DRIVER_MANAGERS:
        return (_DRIVER_MANAGERS[name],)
    containers = as_maps(spec.get("containers"))
    words = [word for each in containers for key in ("command", "args") for word in as_texts(each.get(key))]
    if not any("kubelet-registration-path" in word for word in words):
        return ()
    words += [as_text(as_map(each, "hostPath").get("path")) for each in as_maps(spec.get("volumes"))]
    return tuple(sorted({found[1] for word in words if (found := _PLUGIN_FOLDER.search(word))} - {"kubernetes.io"}))
