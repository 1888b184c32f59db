"""What changes a pod at admission: mutating policies, Fargate profiles and Kueue's queues. No policy is evaluated."""

import json
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from bot.placement.pod import parsing
from bot.placement.pod.constraints import UNKNOWN, Placement, holds_unknown
from bot.placement.pod.workloads import Raw, Workload
from bot.support.shapes import as_map, as_maps, as_text, as_texts

_MUTABLE = (*parsing.FIELDS, "securityContext", "resources")
# What a controller makes on the way to its pods.
_MAKES = {"CronJob": "Job", "Deployment": "ReplicaSet"}


class PodFilter(NamedTuple):
    """The pods that something applies to. Names and values may have wildcards, and an empty part allows all."""

    namespaces: tuple[str, ...] = ()
    labels: tuple[tuple[str, str], ...] = ()
    excluded: tuple[str, ...] = ()  # namespaces
    kinds: tuple[str, ...] = ()

    def selects(self, workload: Workload) -> bool | None:
        """None if that is unknown."""
        namespace, own = workload.namespace, workload.pod_labels
        kinds = {"Pod", "*", workload.kind, _MAKES.get(workload.kind)}
        if self.kinds and workload.native and kinds.isdisjoint(self.kinds):
            return False
        answers: list[bool | None] = []
        if holds_unknown((namespace, self.namespaces)) or not namespace:
            answers += [None] * bool(self.namespaces or self.excluded)
        else:
            answers.append(any(fnmatchcase(namespace, each) for each in self.namespaces or ("*",)))
            answers.append(not any(fnmatchcase(namespace, each) for each in self.excluded))
        for key, value in self.labels:
            is_met = any(fnmatchcase(name, key) and fnmatchcase(own[name], value) for name in own)
            answers.append(is_met or (False if workload.labels_known and UNKNOWN not in key + value else None))
        return False if False in answers else None if None in answers else True

    def written(self) -> dict[str, Any]:
        parts = {name: dict(each) if name == "labels" else list(each) for name, each in self._asdict().items()}
        return {name: each for name, each in parts.items() if each}


ANY_POD = PodFilter((UNKNOWN,))


def pod_filter(entry: Raw) -> PodFilter:
    namespaces, excluded, kinds = (tuple(as_texts(entry.get(key))) for key in ("namespaces", "excluded", "kinds"))
    labels = {UNKNOWN: ""} if entry.get("labels") == UNKNOWN else parsing.labels(entry.get("labels"))
    return PodFilter(namespaces, tuple(sorted(labels.items())), excluded, kinds)


class Mutation(NamedTuple):
    """One rule of a policy: the fields of the pod that it names, and the pods that it may match."""

    fields: tuple[str, ...]
    pods: PodFilter


def trim_policy(raw: Raw) -> Raw | None:
    """The rules of a policy that touch placement, or None if it has none."""
    found = []
    for change, pods in _mutations(raw):
        text = json.dumps(change, default=str)
        if fields := [name for name in _MUTABLE if name in text]:
            found.append({"fields": fields, **pods.written()})
    metadata = as_map(raw, "metadata")
    # Two namespaces may each have a Policy of one name.
    parts = (
        metadata.get("namespace") if raw["kind"] in ("Policy", "NamespacedMutatingPolicy") else None,
        metadata.get("name"),
    )
    return {"name": "/".join(filter(None, map(as_text, parts))), "mutations": found} if found else None


def mutations(entry: Raw) -> tuple[Mutation, ...]:
    return tuple(
        Mutation(tuple(as_texts(each.get("fields"))), pod_filter(each)) for each in as_maps(entry.get("mutations"))
    )


def _mutations(raw: Raw) -> Iterator[tuple[Any, PodFilter]]:
    """What a policy changes, and in which pods. A condition that is not read here can only spare more of them."""
    spec, own = as_map(raw, "spec"), as_texts(as_map(raw, "metadata").get("namespace"))
    for rule in as_maps(spec.get("rules")):  # Kyverno
        spared = [each for each in _resources(as_map(rule, "exclude"), "any") if list(each) == ["namespaces"]]
        excluded = tuple(name for each in spared for name in as_texts(each["namespaces"]))
        for each in _resources(as_map(rule, "match"), "any", "all") or [{}]:
            kinds = tuple(kind.rpartition("/")[2] for kind in as_texts(each.get("kinds")))
            namespaces = tuple(own if raw["kind"] == "Policy" and own else as_texts(each.get("namespaces")))
            yield rule.get("mutate"), PodFilter(namespaces, _labels(each, "selector", kinds), excluded, kinds)
    if "location" in spec:  # Gatekeeper
        match = as_map(spec, "match")
        kinds = tuple(kind for each in as_maps(spec.get("applyTo")) for kind in as_texts(each.get("kinds")))
        namespaces, spared_names = (tuple(as_texts(match.get(key))) for key in ("namespaces", "excludedNamespaces"))
        change = spec["location"], spec.get("parameters")
        yield change, PodFilter(namespaces, _labels(match, "labelSelector", kinds), spared_names, kinds)
    yield spec.get("mutations"), PodFilter()  # in CEL


def _resources(selection: Raw, *lists: str) -> list[Raw]:
    items = [selection, *(each for name in lists for each in as_maps(selection.get(name)))]
    return [found for each in items if (found := as_map(each, "resources"))]


def _labels(match: Raw, key: str, kinds: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """Only a pod's labels are known here, and not its controller's."""
    return tuple(parsing.labels(as_map(match, key).get("matchLabels")).items()) if kinds == ("Pod",) else ()


class Flavor(NamedTuple):
    """A ResourceFlavor of Kueue."""

    adds: Placement
    taints: tuple[tuple[str, ...], ...]  # the key, value and effect of each that a pod must tolerate to get the flavor


def flavor(entry: Raw) -> Flavor:
    spec = as_map(entry, "spec")
    listed = as_maps(spec.get("nodeTaints"))
    taints = (tuple(as_text(each.get(key)) for key in ("key", "value", "effect")) for each in listed)
    return Flavor(
        parsing.placement({"nodeSelector": spec.get("nodeLabels"), "tolerations": spec.get("tolerations")}),
        tuple(each for each in taints if each[2] in ("NoSchedule", "NoExecute") and not holds_unknown(each)),
    )


def resource_groups(entry: Raw) -> Mapping[tuple[str, ...], tuple[str, ...]]:
    """The flavors that a ClusterQueue offers for each group of resources."""
    return {
        tuple(as_texts(group.get("coveredResources"))): tuple(
            as_text(each.get("name")) for each in as_maps(group.get("flavors"))
        )
        for group in as_maps(as_map(entry, "spec").get("resourceGroups"))
    }
