"""How a pod spec breaks the Pod Security Standards. What only some releases of Kubernetes refuse is left out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bot.placement.pod.constraints import UNKNOWN, holds_unknown
from bot.support.shapes import as_map, as_maps, as_text, as_texts

BASELINE, RESTRICTED, AUTOPILOT = "baseline", "restricted", "autopilot"

_CAPABILITIES = """AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP
    SETUID SYS_CHROOT""".split()
_SELINUX_TYPES = ("", "container_t", "container_init_t", "container_kvm_t", "container_engine_t")
_SYSCTLS = [
    "kernel.shm_rmid_forced",
    *(
        f"net.ipv4.{name}"
        for name in """ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start ping_group_range
        tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time tcp_notsent_lowat tcp_rmem
        tcp_slow_start_after_idle tcp_syncookies tcp_wmem""".split()
    ),
]
_VOLUMES = "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret".split()
_NOT_ON_AUTOPILOT = ("hostNetwork", "hostPID", "hostIPC", "privileged")

_Raw = Mapping[str, Any]
_Found = Iterator[tuple[str, str, str]]  # the last three fields of a Violation


class Violation(NamedTuple):
    level: str  # the lowest standard that forbids it, or else GKE Autopilot
    field: str
    detail: str  # a clause, with `code` in backticks
    text: str  # what stands on the offending line; empty for a field that is missing


def violations_of(spec: _Raw, is_whole_pod: bool) -> tuple[Violation, ...]:
    """Only of a whole pod can it be said that it lacks something."""
    containers = as_maps(spec.get("containers")) + as_maps(spec.get("initContainers"))
    found = [Violation(BASELINE, *each) for each in _baseline(spec, containers)]
    found += [Violation(AUTOPILOT, *each) for each in _autopilot(spec, containers)]
    settings = [[list(each), each.get("securityContext")] for each in (spec, *containers)]
    if is_whole_pod and containers and not holds_unknown(settings):
        found += [Violation(RESTRICTED, *each) for each in _restricted(spec, containers)]
    return tuple(each for each in dict.fromkeys(found) if UNKNOWN not in each.detail)


def _baseline(spec: _Raw, containers: Sequence[_Raw]) -> _Found:
    for name in ("hostNetwork", "hostPID", "hostIPC"):
        if spec.get(name) is True:
            yield name, f"sets `{name}`", name
    for volume in as_maps(spec.get("volumes")):
        if as_map(volume, "hostPath"):
            yield "volumes", "mounts a `hostPath`", "hostPath"
    for port in (port for each in containers for port in as_maps(each.get("ports"))):
        if isinstance(port.get("hostPort"), int) and port["hostPort"]:
            yield "ports", "has a `hostPort`", "hostPort"
    for context in (as_map(each, "securityContext") for each in (spec, *containers)):
        yield from (("securityContext", *each) for each in _privileges(context, spec.get("hostUsers") is False))


def _autopilot(spec: _Raw, containers: Sequence[_Raw]) -> _Found:
    yield from (each for each in _baseline(spec, containers) if each[2] in _NOT_ON_AUTOPILOT)
    mounts = [mount for each in containers for mount in as_maps(each.get("volumeMounts"))]
    written = {as_text(each.get("name")) for each in mounts if each.get("readOnly") in (None, False)}
    for volume in as_maps(spec.get("volumes")):
        path = as_text(as_map(volume, "hostPath").get("path"))
        if path and not f"{path}/".startswith("/var/log/"):
            yield "volumes", f"mounts the `hostPath` `{path}`", "hostPath"
        elif path and as_text(volume.get("name")) in written:
            yield "volumes", f"may write to the `hostPath` `{path}`", "hostPath"


def _privileges(context: _Raw, has_own_users: bool) -> Iterator[tuple[str, str]]:
    if context.get("privileged") is True:
        yield "is `privileged`", "privileged"
    if as_map(context, "windowsOptions").get("hostProcess") is True:
        yield "is a `hostProcess`", "hostProcess"
    for name in as_texts(as_map(context, "capabilities").get("add")):
        if name not in _CAPABILITIES:
            yield f"adds the capability `{name}`", name
    for name in ("seccompProfile", "appArmorProfile"):
        if as_map(context, name).get("type") == "Unconfined":
            yield f"has an `Unconfined` `{name}`", "Unconfined"
    if context.get("procMount") == "Unmasked" and not has_own_users:
        yield "has an `Unmasked` `procMount`", "procMount"
    selinux = as_map(context, "seLinuxOptions")
    is_custom = selinux.get("user") or selinux.get("role") or as_text(selinux.get("type")) not in _SELINUX_TYPES
    if is_custom and not holds_unknown(selinux):
        yield "has `seLinuxOptions` of its own", "seLinuxOptions"
    for name in (as_text(each.get("name")) for each in as_maps(context.get("sysctls"))):
        if name not in _SYSCTLS:
            yield f"sets the sysctl `{name}`", name


def _restricted(spec: _Raw, containers: Sequence[_Raw]) -> _Found:
    for volume in as_maps(spec.get("volumes")):
        for kind in (key for key in volume if key not in ("name", "hostPath", *_VOLUMES) and as_map(volume, key)):
            yield "volumes", f"mounts a volume of the type `{kind}`", kind
    pod = as_map(spec, "securityContext")
    for own in (as_map(each, "securityContext") for each in containers):
        context = {**pod, **{key: value for key, value in own.items() if value is not None}}
        if spec.get("hostUsers") is not False:
            if context.get("runAsNonRoot") is not True or pod.get("runAsNonRoot") is False:
                yield "securityContext", "lacks `runAsNonRoot: true`", ""
            if 0 in (pod.get("runAsUser"), own.get("runAsUser")):
                yield "securityContext", "has `runAsUser: 0`", "runAsUser"
        if as_map(spec, "os").get("name") == "windows":
            continue
        if own.get("allowPrivilegeEscalation") is not False:
            yield "securityContext", "lacks `allowPrivilegeEscalation: false`", ""
        if not as_map(context, "seccompProfile").get("type"):
            yield "securityContext", "lacks a `seccompProfile`", ""
        if "ALL" not in as_texts(as_map(own, "capabilities").get("drop")):
            yield "securityContext", "does not drop `ALL` capabilities", ""
        for name in as_texts(as_map(own, "capabilities").get("add")):
            if name != "NET_BIND_SERVICE" and name in _CAPABILITIES:
                yield "securityContext", f"adds the capability `{name}`", name
