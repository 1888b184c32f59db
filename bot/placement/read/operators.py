"""The pods that an operator makes from a custom resource, by the table of operators."""

from collections.abc import Iterator
from types import MappingProxyType
from typing import Any, NamedTuple

from bot.placement.pod import parsing
from bot.placement.pod.budgets import budget_of
from bot.placement.pod.constraints import HOSTNAME
from bot.placement.pod.labels import ZONE
from bot.placement.pod.parsing import AFFINITIES, PREFERRED, REQUIRED
from bot.placement.pod.storage import Claim
from bot.placement.pod.workloads import Parent, Path, Problem, Raw
from bot.placement.read.operator_table import PLACEMENT_NAMES, KindRule, PartRule
from bot.support.shapes import as_map, as_maps, as_text, as_texts

TOLERATES_ALL: Raw = {"tolerations": [{"operator": "Exists"}]}
# Below these keys, a schema takes anything.
_FREE_FORM = ("metadata", "status", "config", "labels", "annotations", "plugin", "extraArgs")


class Part(NamedTuple):
    """One sort of pod of a custom resource."""

    path: Path
    spec: Raw  # in the shape of a pod spec
    alternatives: tuple[Raw, ...] = ()  # other pod specs that the operator may make of it
    traits: Raw = MappingProxyType({})  # fields of its Workload that the table decides
    pod_spec: str = ""  # "whole" or "partial", where the object holds a real pod spec at `path`
    is_written: bool = True  # False: the object gives only its count


def parts_of(raw: Raw, kind: KindRule) -> Iterator[Part]:
    seen = set()
    for rule in kind.parts:
        for path in _expand(raw, rule.at):
            part = _PartReader(raw, rule, path).part()
            if part and part.path not in seen:
                seen.add(part.path)
                yield part


def absent_fields(raw: Raw, kind: KindRule) -> Iterator[Problem]:
    """The placement fields that stand where the kind has no such field."""
    known: dict[Path, None] = {}
    near: dict[Path, list[Path]] = {}  # each map on the way to a field → the fields below it
    names_of_kind = {*PLACEMENT_NAMES, *(each.split(".")[-1] for rule in kind.parts for each in rule.fields.values())}
    elsewhere = {path for pattern in kind.ignores for path in _expand(raw, pattern)}  # not searched for such fields
    for rule in kind.parts:
        for path in _expand(raw, rule.at):
            reader = _PartReader(raw, rule, path)
            elsewhere |= {path} if rule.pod_spec else set()
            known[reader.path_of(rule.priority_class)] = None
            for place, names in reader.places():
                for field in ((*place, *rule.fields[name].split(".")) for name in names):
                    known[field] = None
                    for depth in range(len(field)):
                        near.setdefault(field[:depth], []).append(field)

    def search(value: Any, place: Path, below: list[Path], only_near: bool) -> Iterator[Problem]:
        below, only_near = near.get(place, below), only_near or place in elsewhere
        for step, item in enumerate(value) if isinstance(value, list) else as_map(value).items():
            path = (*place, step)
            if path in near:
                yield from search(item, path, below, only_near)
            elif path in known or not item or step in _FREE_FORM:
                continue
            elif step in names_of_kind and (place in near or isinstance(item, dict | list)):
                yield absent_field(raw, path, [each for each in (*below, *known) if each[-1:] == (step,)] or below)
            elif not (only_near or path in elsewhere or as_map(item).get("enabled") is False):
                yield from search(item, path, below, only_near)

    return search(raw, (), [], only_near=False)


def absent_field(raw: Raw, path: Path, instead: list[Path]) -> Problem:
    name = str(path[-1])
    instead = sorted(instead, key=lambda each: -len({*each} & {*path}))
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


def _merged(name: str, inherited: Any, own: Any) -> Any:
    """A field joined with the one that it inherits. Of two node affinities, the first terms must both hold."""
    if isinstance(own, list) and isinstance(inherited, list):
        return inherited + own
    if not (isinstance(own, dict) and isinstance(inherited, dict)):
        return own
    terms = [as_maps(as_map(each, REQUIRED).get("nodeSelectorTerms")) for each in (inherited, own)]
    if name != "nodeAffinity" or not all(terms):
        return inherited | own
    keys = ("matchExpressions", "matchFields")
    first = {key: [one for each in terms for one in as_maps(each[0].get(key))] for key in keys}
    preferred = as_maps(inherited.get(PREFERRED)) + as_maps(own.get(PREFERRED))
    return {REQUIRED: {"nodeSelectorTerms": [first, *terms[1][1:]]}, PREFERRED: preferred}


class _PartReader:
    """Reads one part of one object."""

    def __init__(self, raw: Raw, rule: PartRule, path: Path) -> None:
        self.raw, self.rule, self.path = raw, rule, path

    def part(self) -> Part | None:
        rule, own = self.rule, value_at(self.raw, self.path)
        places = self.places()[: 1 if self._any(rule.inherits_unless) else None]
        layers = [(place, self._fields(place, names)) for place, names in places]
        written = [place for place, fields in layers if fields]
        is_written = isinstance(own, dict) or bool(written)
        has_pods = is_written or self._value(rule.replicas) is not None
        if not has_pods or self._any(rule.unless) or (rule.when and not self._any(rule.when)):
            return None
        spec = self._pod_spec([fields for _, fields in layers])
        callers = (self._fields(each, list(rule.fields)) for each in _expand(self.raw, rule.may_inherit or "*"))
        alternatives = [self._pod_spec([layers[0][1], each, *(f for _, f in layers[1:])]) for each in callers if each]
        alternatives += [{**spec, **TOLERATES_ALL}] if rule.may_tolerate or self._parent() else []
        # The items of a list that set nothing themselves are all the same pod, and go by the place that they inherit.
        path = written[0] if written and "*" in rule.at and rule.inherits else self.path
        return Part(path, spec, tuple(alternatives), self._traits(), rule.pod_spec, is_written)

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
            spec[name] = _merged(name, spec.get(name), value) if name in rule.merges else value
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
        if isinstance(zones := self._value(rule.zones_from), dict):
            self._spread_over_zones(zones, spec, affinity)
        if rule.fills_spread and as_maps(spread := spec.get("topologySpreadConstraints")):
            spec["topologySpreadConstraints"] = [self._with_selector(each) for each in as_maps(spread)]
        if priority_class := self._value(rule.priority_class):
            spec.setdefault("priorityClassName", priority_class)
        if containers := as_maps(self._value(rule.containers)):
            spec["containers"] = containers
        if resources := next(filter(None, (as_map(self._value(each)) for each in as_texts(rule.resources))), None):
            spec["containers"] = [{"name": "main", "resources": resources}, *containers]
        return {**spec, "affinity": {**as_map(spec, "affinity"), **affinity}} if affinity else spec

    def _spread_over_zones(self, zones: Raw, spec: dict[str, Any], affinity: dict[str, Any]) -> None:
        """Add a hard spread over `topologyKey`, and keep the pods to the listed `zones`."""
        key, written = zones.get("topologyKey") or ZONE, as_maps(spec.get("topologySpreadConstraints"))
        if all(each.get("topologyKey") != key for each in written):
            spread = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
            spec["topologySpreadConstraints"] = [*written, {**spread, "labelSelector": {"matchLabels": self._labels()}}]
        if zones.get("zones"):
            term = {"matchExpressions": [{"key": key, "operator": "In", "values": zones["zones"]}]}
            own = as_map(spec, "affinity", "nodeAffinity")
            affinity["nodeAffinity"] = _merged("nodeAffinity", own, {REQUIRED: {"nodeSelectorTerms": [term]}})

    def _with_selector(self, spread: Raw) -> Raw:
        """The spread constraint with the labels of the part's pods, where the operator adds them."""
        key = self.rule.fills_spread
        if not (spread.get(key) if isinstance(key, str) else spread.get("labelSelector") is None):
            return spread
        selector = as_map(spread, "labelSelector")
        return {
            **spread,
            "labelSelector": {**selector, "matchLabels": {**as_map(selector, "matchLabels"), **self._labels()}},
        }

    def _parent(self) -> Parent | None:
        """The object whose placement the part takes, if it has none of its own."""
        parent = self.rule.falls_back_to
        if not parent or value_at(self.raw, self.path) is not None:
            return None
        name = as_text(as_map(self.raw, "metadata", "labels").get(parent["named_by"]))
        return Parent(parent["kind"], name, tuple(parent["at"].split(".")))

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
        written = as_map(self._value(rule.budget_from))
        budget = {key: written[key] for key in ("minAvailable", "maxUnavailable") if key in written} or rule.budget
        return {
            "pod_labels": parsing.labels(given) | self._labels(),
            "labels_known": rule.labels_complete and not isinstance(given, str),
            "replicas": max(0, parsing.integer(self._value(rule.replicas), 1)) * (1 + self._any(rule.doubled_when)),
            "runs_as": "DaemonSet" if is_daemon else "",
            "may_select_none": "nodeLabelSelector" in rule.fields,
            "parent": self._parent(),
            "own_budget": budget_of("", budget) if budget and not self._any(rule.budget_unless) else None,
            **({"claim_templates": (Claim("", storage_class=storage_class),)} if storage_class else {}),
        }
