"""The pods that an operator makes from a custom resource, by the table of operators."""

from collections.abc import Iterator
from types import MappingProxyType
from typing import Any, NamedTuple

from bot.placement.pod import parsing
from bot.placement.pod.constraints import HOSTNAME
from bot.placement.pod.parsing import AFFINITIES, REQUIRED
from bot.placement.pod.storage import Claim
from bot.placement.pod.workloads import Path, Problem, Raw
from bot.placement.read.operator_table import PLACEMENT_NAMES, KindRule, PartRule
from bot.support.shapes import as_map, as_maps, as_text

TOLERATES_ALL: Raw = {"tolerations": [{"operator": "Exists"}]}


class Part(NamedTuple):
    """One sort of pod of a custom resource."""

    path: Path
    spec: Raw  # in the shape of a pod spec
    alternatives: tuple[Raw, ...] = ()  # other pod specs that the operator may make of it
    traits: Raw = MappingProxyType({})  # fields of its Workload that the table decides
    is_whole_pod: bool = False


def parts_of(raw: Raw, kind: KindRule) -> Iterator[Part]:
    seen = set()
    for rule in kind.parts:
        for path in _expand(raw, rule.at):
            part = _PartReader(raw, rule, path).part()
            if part and part.path not in seen:
                seen.add(part.path)
                yield part


def absent_fields(raw: Raw, kind: KindRule) -> Iterator[Problem]:
    """The placement fields that stand at or above the place of a part, where the kind has no such field."""
    known: dict[Path, None] = {}
    near: dict[Path, list[Path]] = {}  # each map on the way to a field → the fields below it
    for rule in kind.parts:
        for path in _expand(raw, rule.at):
            reader = _PartReader(raw, rule, path)
            known[reader.path_of(rule.priority_class)] = None
            for place, names in reader.places():
                for field in ((*place, *rule.fields[name].split(".")) for name in names):
                    known[field] = None
                    for depth in range(len(field)):
                        near.setdefault(field[:depth], []).append(field)
    for place, below in near.items():
        for name, value in as_map(value_at(raw, place)).items():
            if name in PLACEMENT_NAMES and value and (*place, name) not in known and (*place, name) not in near:
                yield absent_field(
                    raw, (*place, name), [each for each in (*below, *known) if each[-1:] == (name,)] or below
                )


def absent_field(raw: Raw, path: Path, instead: list[Path]) -> Problem:
    name = str(path[-1])
    hint = f"; its placement goes under `{_dotted(instead[0][:-1])}`" if instead else ""
    if instead and instead[0][:-1] == path[:-1]:
        hint = f"; there it takes {', '.join(f'`{each[-1]}`' for each in instead if each[:-1] == path[:-1])}"
    detail = f"a `{as_text(raw.get('kind'))}` has no field `{_dotted(path)}`{hint}"
    return Problem("affinity" if name in AFFINITIES else name, _dotted(path), detail, name, path)


def value_at(value: Any, path: Path) -> Any:
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = as_map(value).get(step)
    return value


def _dotted(path: Path) -> str:
    return ".".join(step for step in path if isinstance(step, str))


def _expand(raw: Raw, pattern: str) -> list[Path]:
    """The paths that a pattern stands for: one for each item of a list where it has a `*`."""
    paths: list[Path] = [()]
    for step in pattern.split("."):
        if step == "*":
            lists = ((path, value_at(raw, path)) for path in paths)
            paths = [(*path, at) for path, items in lists if isinstance(items, list) for at in range(len(items))]
        else:
            paths = [(*path, step) for path in paths]
    return paths


class _PartReader:
    """Reads one part of one object."""

    def __init__(self, raw: Raw, rule: PartRule, path: Path) -> None:
        self.raw, self.rule, self.path = raw, rule, path

    def part(self) -> Part | None:
        rule, own = self.rule, value_at(self.raw, self.path)
        layers = [(place, self._fields(place, names)) for place, names in self.places()]
        written = [place for place, fields in layers if fields]
        if not (isinstance(own, dict) or written) or self._any(rule.unless) or (rule.when and not self._any(rule.when)):
            return None
        spec = self._pod_spec([fields for _, fields in layers])
        callers = (self._fields(each, list(rule.fields)) for each in _expand(self.raw, rule.may_inherit or "*"))
        alternatives = [self._pod_spec([layers[0][1], each, *(f for _, f in layers[1:])]) for each in callers if each]
        alternatives += [{**spec, **TOLERATES_ALL}] if rule.may_tolerate else []
        # The items of a list that set nothing themselves are all the same pod, and go by the place that they inherit.
        path = written[0] if written and "*" in rule.at and rule.inherits else self.path
        return Part(path, spec, tuple(alternatives), self._traits(), rule.pod_spec == "whole")

    def places(self) -> list[tuple[Path, list[str]]]:
        """Where the part's fields may be written, the place that wins first, each with the fields that it can hold."""
        rule, names = self.rule, list(self.rule.fields)
        return [
            (self.path, names),
            *((self.path_of(each), rule.inherited_fields.get(each, names)) for each in rule.inherits),
        ]

    def path_of(self, pattern: str) -> Path:
        """A pattern that starts with a dot is below the part. In any other, `*` is the part's own list item."""
        steps = [step for step in pattern.split(".") if step]
        if pattern.startswith("."):
            return (*self.path, *steps)
        return tuple(self.path[at] if step == "*" else step for at, step in enumerate(steps))

    def _value(self, pattern: str) -> Any:
        return value_at(self.raw, self.path_of(pattern)) if pattern else None

    def _any(self, conditions: Raw) -> bool:
        found = ((self._value(pattern), wanted) for pattern, wanted in conditions.items())
        return any(value is not None if wanted == "*" else value == wanted for value, wanted in found)

    def _fields(self, place: Path, names: list[str]) -> dict[str, Any]:
        found = {name: value_at(self.raw, (*place, *self.rule.fields[name].split("."))) for name in names}
        return {name: value for name, value in found.items() if value}

    def _pod_spec(self, layers: list[dict[str, Any]]) -> Raw:
        rule = self.rule
        spec = dict(as_map(value_at(self.raw, self.path))) if rule.pod_spec else {}
        for name, value in (item for layer in reversed(layers) for item in layer.items()):
            merged = name in rule.merges and isinstance(value, list | dict) and type(value) is type(spec.get(name))
            spec[name] = value if not merged else spec[name] + value if isinstance(value, list) else spec[name] | value
        affinity = {name: spec.pop(name) for name in AFFINITIES if name in rule.fields and name in spec}
        if selector := as_map(spec.pop("nodeLabelSelector", None)):
            pairs = as_map(selector, "matchLabels").items()
            equal = [{"key": key, "operator": "In", "values": [as_text(value)]} for key, value in pairs]
            if expressions := equal + as_maps(selector.get("matchExpressions")):
                affinity["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": expressions}]}}
        if self._any(rule.apart_when) and not self._any(rule.apart_unless):
            own = {
                "topologyKey": self._value(rule.apart_by) or HOSTNAME,
                "labelSelector": {"matchLabels": self._labels()},
            }
            given = as_map(affinity, "podAntiAffinity")
            affinity["podAntiAffinity"] = {**given, REQUIRED: [*as_maps(given.get(REQUIRED)), own]}
        if priority_class := self._value(rule.priority_class):
            spec.setdefault("priorityClassName", priority_class)
        if resources := as_map(self._value(rule.resources)):
            spec["containers"] = [{"name": "main", "resources": resources}]
        return {**spec, "affinity": affinity} if affinity else spec

    def _labels(self) -> dict[str, str]:
        name, kind = as_text(as_map(self.raw, "metadata").get("name")), as_text(self.raw.get("kind")).lower()
        return {key: value.format(name=name, kind=kind, part=self.path[-1]) for key, value in self.rule.labels.items()}

    def _traits(self) -> Raw:
        rule = self.rule
        given = (
            value_at(self.raw, (*self.path[:-1], "metadata", "labels"))
            if rule.pod_spec
            else self._value(rule.labels_from)
        )
        is_daemon, storage_class = self._any(rule.daemon_when), as_text(self._value(rule.storage_class))
        return {
            "pod_labels": parsing.labels(given) | self._labels(),
            "labels_known": rule.labels_complete and not isinstance(given, str),
            "replicas": max(0, parsing.integer(self._value(rule.replicas), 1)) * (1 + self._any(rule.doubled_when)),
            "runs_as": "DaemonSet" if is_daemon else "",
            "may_select_none": "nodeLabelSelector" in rule.fields,
            **({"claim_templates": (Claim("", storage_class=storage_class),)} if storage_class else {}),
        }
