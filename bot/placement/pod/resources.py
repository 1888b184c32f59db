"""The requests and limits of a pod, and their total as the scheduler computes it."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from bot.placement.pod.constraints import UNKNOWN, holds_unknown
from bot.placement.pod.quantities import ONE, Amounts, amounts
from bot.support.shapes import as_map, as_maps, as_text, as_texts

PODS = "pods"  # the resource of which every pod takes one


class Container(NamedTuple):
    name: str
    requests: Amounts  # a limit without a request is the request too
    limits: Amounts
    written: Mapping[str, str]  # each request as the manifest spells it
    is_init: bool = False
    is_sidecar: bool = False  # an init container that keeps running


@dataclass(frozen=True)
class Resources:
    containers: tuple[Container, ...] = ()
    pod_level: Container | None = None  # `spec.resources`
    overhead: Amounts = field(default_factory=dict)
    complete: bool = False  # every container and amount is known; otherwise the totals are lower bounds
    claims: tuple[str, ...] = ()  # the ResourceClaims and ResourceClaimTemplates that it names
    templates: tuple[str, ...] = ()  # the templates among those
    served: frozenset[str] = frozenset()  # the extended resources that a DeviceClass serves, which no node has to list

    @cached_property
    def requests(self) -> Amounts:
        """What the pod takes of a node, including its own place in the node's count of pods."""
        total = self.total(lambda each: each.requests)
        whole = {name: amount if name == "cpu" else -(-amount // ONE) * ONE for name, amount in total.items()}
        return {name: amount for name, amount in whole.items() if amount and name not in self.served} | {PODS: ONE}

    @property
    def devices(self) -> list[str]:
        """The extended resources that it requests, such as `nvidia.com/gpu`."""
        return sorted(name for name in self.requests if "/" in name)

    def total(self, of: Callable[[Container], Amounts]) -> Amounts:
        """The most that the containers need at one time. Pod-level amounts replace it, and the overhead is added."""
        sidecars: Counter[str] = Counter()
        starting: Counter[str] = Counter()
        running: Counter[str] = Counter()
        for each in self.containers:
            if each.is_sidecar:
                sidecars.update(of(each))
            elif each.is_init:
                starting |= sidecars + Counter(of(each))
            else:
                running.update(of(each))
        total = dict(starting | (running + sidecars)) | dict(of(self.pod_level) if self.pod_level else {})
        return {name: total.get(name, 0) + self.overhead.get(name, 0) for name in (*total, *self.overhead)}

    def spellings(self, resource: str) -> list[str]:
        """The requests for a resource as the manifest spells them, the largest first."""
        asking = [each for each in (self.pod_level, *self.containers) if each and resource in each.written]
        return [each.written[resource] for each in sorted(asking, key=lambda each: -each.requests[resource])]


def resources_of(spec: Mapping[str, Any], is_whole_pod: bool) -> Resources:
    """The resources of a pod spec. With `is_whole_pod`, no operator adds containers or amounts to it."""
    starters, apps = as_maps(spec.get("initContainers")), as_maps(spec.get("containers"))
    containers = (*(_container(each, is_init=True) for each in starters), *map(_container, apps))
    pod_level = None
    if is_whole_pod and as_map(spec, "resources"):
        # A pod-level limit is the request only where no container requests that resource.
        own, asked = _container(spec), {name for each in containers for name in each.requests}
        kept = {name for name in own.requests if name not in asked or name in as_map(spec, "resources", "requests")}
        pod_level = own._replace(
            requests={name: own.requests[name] for name in kept},
            written={name: text for name, text in own.written.items() if name in kept},
        )
    known = not holds_unknown(
        [spec.get(name) for name in ("containers", "initContainers") if not as_maps(spec.get(name))]
    )
    complete = is_whole_pod and known and all(map(_is_known, (spec, *starters, *apps)))
    claims, templates = (
        {name for each in as_maps(spec.get("resourceClaims")) for name in as_texts(each.get(key))}
        for key in ("resourceClaimName", "resourceClaimTemplateName")
    )
    overhead = amounts(spec.get("overhead"))
    return Resources(
        containers, pod_level, overhead, complete, tuple(sorted(claims | templates)), tuple(sorted(templates))
    )


def _container(raw: Mapping[str, Any], is_init: bool = False) -> Container:
    resources = as_map(raw, "resources")
    limits = _named(resources.get("limits"))
    unknown = isinstance(resources.get("requests"), str) or holds_unknown(list(as_map(resources, "requests")))
    asked = {} if unknown else limits | _named(resources.get("requests"))
    requests = amounts(asked)
    written = {name: as_text(asked[name]) for name in requests}
    is_sidecar = is_init and raw.get("restartPolicy") == "Always"
    return Container(as_text(raw.get("name")), requests, amounts(limits), written, is_init, is_sidecar)


def _named(raw: Any) -> dict[str, Any]:
    # The API server reads a null amount as zero.
    return {name: 0 if value is None else value for name, value in as_map(raw).items() if UNKNOWN not in name}


def _is_known(raw: Mapping[str, Any]) -> bool:
    lists = [_named(as_map(raw, "resources").get(part)) for part in ("requests", "limits")]
    unknown = holds_unknown(raw.get("resources")) or any(UNKNOWN in key for key in raw)
    return not unknown and all(len(amounts(each)) == len(each) for each in lists)
