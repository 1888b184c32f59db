"""The short form: what a person types, and what `snapshot` writes."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

import yaml

from bot.clusters.inventory import Declaration, File, Inventory, is_true
from bot.clusters.platforms import PLATFORMS
from bot.clusters.taints import BadEntry, taints
from bot.placement.cluster.entries import SECTIONS, Entries
from bot.placement.cluster.nodes import ANY_NAME, Node
from bot.placement.cluster.policies import pod_filter
from bot.placement.pod.constraints import Requirement, Term
from bot.placement.pod.parsing import integer, labels
from bot.placement.pod.quantities import amounts, quantity
from bot.placement.pod.workloads import HostPort, Path, Raw
from bot.placement.read.operators import value_at
from bot.placement.validate.fields import NODE_OPERATORS
from bot.placement.validate.syntax import key_errors, label_errors
from bot.support import yamlio
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.words import did_you_mean

T = TypeVar("T")

VERSION = 1
ANY = "*"
_LISTS = tuple(name for name in SECTIONS if name != "pods")  # pods are listed under their node
_TOP = ("version", "observed", "taintsUnknown", "platform", "taken", "nodes", "pools", *_LISTS)
_ANY_NODE = ("name", "labels", "taints", "allocatable")
_OBSERVED = (*_ANY_NODE, "cordoned", "pods")
_MACHINE = (*_ANY_NODE, "platform", "maybe", "pods")
_AUTOSCALED = ("size", "autoscale", "largest", "startupTaints", "selects", "later", "unseen")
_POOL = (*_ANY_NODE, "platform", "maybe", "match", "taintsUnknown", *_AUTOSCALED)
_TYPES: Mapping[type, tuple[str, tuple[str, ...]]] = {
    dict: (
        "a map",
        ("labels", "nodeSelector", "selector", "requests", "overhead", "hard", "allocatable", "annotations"),
    ),
    list: (
        "a list",
        (
            "accessModes",
            "tolerations",
            "allowedTopologies",
            "nodeSelectorTerms",
            "limits",
            "hostPorts",
            "antiAffinity",
            "claims",
            "devices",
            "mutations",
            "priorityClasses",
        ),
    ),
    int: ("a whole number", ("value", "priority", "count")),
    bool: ("true or false", ("default", "globalDefault", "bound", "scoped", "selective")),
}
_BOOLEAN = re.compile("(?i)true|yes|on|false|no|off")
_KEYWORDS = {
    "accessModes": ("ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany", "ReadOnlyMany"),
    "phase": ("Pending", "Available", "Bound", "Released", "Failed"),
    "volumeMode": ("Filesystem", "Block"),
    "volumeBindingMode": ("Immediate", "WaitForFirstConsumer"),
    "preemptionPolicy": ("PreemptLowerPriority", "Never"),
}


def read(file: File) -> Inventory | None:
    top = file.first
    is_talconfig = "clusterName" in top or any("hostname" in node for node in as_maps(top.get("nodes")))
    if is_talconfig or "kind" in top or not top.keys() & {"nodes", "pools"}:
        return None
    reader = _ShortForm(file)
    if len(file.documents) > 1:
        raise file.error("the short form is one document; join them, or use several files")
    for key in top:
        if key not in _TOP:
            raise file.error(f'unknown key "{key}"; {did_you_mean(key, _TOP)}', reader.line(key))
    if str(top.get("version", VERSION)) != str(VERSION):
        raise file.error(f"this release reads version {VERSION} only; upgrade placement-bot", reader.line("version"))
    observed = is_true(top.get("observed"))
    inventory = Inventory(
        tuple(reader.each(("nodes",), _OBSERVED, _node)) if observed else (),
        (
            *(() if observed else reader.each(("nodes",), _MACHINE, reader.machine)),
            *reader.each(("pools",), _POOL, reader.pool),
        ),
        reader.entries(),
        knows_taints=not is_true(top.get("taintsUnknown")),
        notes=("Its inventory does not say which taints its nodes have.",) if is_true(top.get("taintsUnknown")) else (),
        taken=reader.taken(),
    )
    if not (inventory.nodes or inventory.declarations):
        raise file.error("it lists no node and no pool")
    return inventory


class _ShortForm:
    def __init__(self, file: File) -> None:
        self.file = file

    @cached_property
    def root(self) -> yaml.Node:
        return yamlio.compose_all(self.file.text, self.file.path)[0]

    def line(self, *path: str | int) -> int:
        found = yamlio.find(self.root, path)
        return yamlio.line_of(found[0]) if found else 1

    def each(self, path: Path, keys: tuple[str, ...], build: Callable[[Raw, int], T]) -> Iterator[T]:
        items, section, names = value_at(self.file.first, path) or [], path[-1], set()
        if not isinstance(items, list):
            raise self.file.error(f"`{section}` must be a list, each item with a `name`", self.line(*path))
        for index, item in enumerate(items):
            try:
                if not isinstance(item, dict):
                    raise BadEntry(f"each of `{section}` must be a map, such as {{name: one}}")
                for key in item.keys() - keys:
                    cause = f'unknown key "{key}"; {did_you_mean(key, keys)}'
                    raise self.file.error(cause, self.line(*path, index, key))
                name = as_text(item.get("name"))
                if name and section != "pods" and (as_text(item.get("namespace")), name) in names:
                    raise BadEntry(f'"{name}" is listed twice')
                names.add((as_text(item.get("namespace")), name))
                yield build(item, index)
            except BadEntry as error:
                raise self.file.error(str(error), self.line(*path, index)) from None

    def entries(self) -> Entries:
        top = self.file.first
        found = {
            name: list(self.each((name,), ("name", *SECTIONS[name].keys), _entry)) for name in _LISTS if name in top
        }
        keys = ("name", *(key for key in SECTIONS["pods"].keys if key != "node"))
        for index, node in enumerate(as_maps(top.get("nodes"))):
            if "pods" in node:
                pods = self.each(("nodes", index, "pods"), keys, _entry)
                found.setdefault("pods", []).extend({**each, "node": _node_name(node, index)} for each in pods)
        return found

    def taken(self) -> str:
        text = as_text(self.file.first.get("taken"))
        try:
            return text and datetime.fromisoformat(text).isoformat()
        except ValueError:
            raise self.file.error("`taken` must be a date, such as 2026-01-31", self.line("taken")) from None

    def machine(self, raw: Raw, index: int) -> Declaration:
        return self._declaration(raw)._replace(machine=True, line=self.line("nodes", index))

    def pool(self, raw: Raw, index: int) -> Declaration:
        size = integer(raw.get("size"), None)
        if raw.get("size") is not None and (size is None or size < 0):
            raise BadEntry("`size` must be a whole number")
        return self._declaration(raw)._replace(
            size=size,
            elastic=is_true(raw.get("autoscale", size is None)),
            match=_labels(raw.get("match"))[0],
            line=self.line("pools", index),
            largest=_allocatable({"allocatable": raw.get("largest")}),
            startup_taints=taints(raw.get("startupTaints")),
            selects=tuple(map(pod_filter, as_maps(raw.get("selects")))),
            later=tuple(as_texts(raw.get("later"))),
            is_unseen=is_true(raw.get("unseen")),
            hides_taints=is_true(raw.get("taintsUnknown")),
        )

    def _declaration(self, raw: Raw) -> Declaration:
        platform = as_text(raw.get("platform") or self.file.first.get("platform"))
        if platform and platform not in PLATFORMS:
            raise BadEntry(f'unknown platform "{platform}"; {did_you_mean(platform, PLATFORMS)}')
        known, implied = _labels(raw.get("labels"))
        return Declaration(
            _name(raw),
            platform or None,
            known,
            taints(raw.get("taints")),
            implied,
            allocatable=_allocatable(raw),
            maybe=tuple(as_texts(raw.get("maybe"))),
        )


def _name(raw: Raw) -> str:
    if not as_text(raw.get("name")):
        raise BadEntry("this entry needs a `name`")
    return as_text(raw["name"])


def _node(raw: Raw, index: int) -> Node:
    known, unknown = _labels(raw.get("labels"))
    if not known and not unknown:
        raise BadEntry("an observed node needs its `labels`; is the file cut short?")
    return Node(
        _node_name(raw, index),
        known,
        taints(raw.get("taints")),
        is_true(raw.get("cordoned")),
        unknown if as_text(raw.get("name")) else (*unknown, ANY_NAME),
        allocatable=_allocatable(raw),
    )


def _node_name(raw: Raw, index: int) -> str:
    return as_text(raw.get("name")) or f"unnamed-{index + 1}"


def _allocatable(raw: Raw) -> dict[str, int]:
    _check_values({"allocatable": raw.get("allocatable")})
    return amounts(raw.get("allocatable"))


def _entry(raw: Raw, index: int) -> Raw:
    # Scalars keep their spelling, so `True` and `no` arrive as text.
    spelt = (key for key in _TYPES[bool][1] if _BOOLEAN.fullmatch(str(raw.get(key))))
    raw = {**raw, **{key: is_true(raw[key]) for key in spelt}}
    _check_values(raw)
    return {**raw, "name": _name(raw)}


def _check_values(raw: Raw) -> None:
    for kind, (words, keys) in _TYPES.items():
        for key in keys:
            if raw.get(key) is not None and not isinstance(raw[key], kind):
                raise BadEntry(f"`{key}` must be {words}")
    for key, keywords in _KEYWORDS.items():
        for word in as_texts(raw.get(key)):
            if word not in keywords:
                raise BadEntry(f'`{key}` cannot be "{word}"; {did_you_mean(word, keywords)}')
    if as_text(raw.get("claim")).count("/") != bool(raw.get("claim")):
        raise BadEntry("`claim` must be NAMESPACE/NAME")
    sizes = [each for key in ("allocatable", "requests", "overhead", "hard") for each in as_map(raw, key).values()]
    for value in (*sizes, raw.get("size", 0)):
        if quantity(value) is None:
            raise BadEntry(f'"{as_text(value)}" is not a quantity, such as 500m or 4Gi')
    for port in map(as_text, raw.get("hostPorts") or ()):
        if not HostPort.parse(port):
            raise BadEntry(f'"{port}" is not a host port, such as 443 or 53/UDP')


def _labels(raw: Any) -> tuple[dict[str, str], Term]:
    """The labels with a known value, and the requirements that describe the others."""
    if not isinstance(raw or {}, dict):
        raise BadEntry("`labels` must be a map, such as {disk: ssd}")
    known = {key: value for key, value in labels(raw).items() if value != ANY}
    unknown = []
    for key, value in (raw or {}).items():
        for error in label_errors(key, known[key]) if key in known else key_errors(key):
            raise BadEntry(error)
        if key not in known:
            facts = {"Exists": []} if value == ANY else {"In": value} if isinstance(value, list) else value
            for operator, values in facts.items():
                if operator not in NODE_OPERATORS or not isinstance(values, list):
                    raise BadEntry(f'the label "{key}" needs a value, a list of values, or "{ANY}"')
                unknown.append(Requirement(key, operator, tuple(map(as_text, values))))
    return known, tuple(unknown)
