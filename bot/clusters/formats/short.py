"""The short form: what a person types, and what `snapshot` writes."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import yaml

from bot.clusters.inventory import Declaration, File, Inventory, is_true
from bot.clusters.platforms import PLATFORMS
from bot.clusters.taints import BadEntry, taints
from bot.placement.constraints import Requirement, Term
from bot.placement.fields import NODE_OPERATORS
from bot.placement.nodes import ANY_NAME, Node, RuntimeClass
from bot.placement.parsing import integer, labels
from bot.placement.runtime import runtime_class
from bot.placement.syntax import key_errors, label_errors
from bot.placement.workloads import Raw
from bot.support import yamlio
from bot.support.shapes import as_maps, as_text
from bot.support.words import did_you_mean

T = TypeVar("T")

VERSION = 1
ANY = "*"
_TOP = ("version", "observed", "taintsUnknown", "platform", "nodes", "pools", "runtimeClasses")
_OBSERVED = ("name", "labels", "taints", "cordoned")
_MACHINE = ("name", "labels", "taints", "platform")
_POOL = (*_MACHINE, "size", "autoscale", "match")


def read(file: File) -> Inventory | None:
    top = file.first
    is_talconfig = "clusterName" in top or any("hostname" in node for node in as_maps(top.get("nodes")))
    if is_talconfig or "kind" in top or not top.keys() & {"nodes", "pools"}:
        return None
    reader = _Reader(file)
    if len(file.documents) > 1:
        raise file.error("the short form is one document; join them, or use several files")
    for key in top:
        if key not in _TOP:
            raise file.error(f'unknown key "{key}"; {did_you_mean(key, _TOP)}', reader.line(key))
    if top.get("version", VERSION) != VERSION:
        raise file.error(f"this release reads version {VERSION} only; upgrade placement-bot", reader.line("version"))
    observed = is_true(top.get("observed"))
    inventory = Inventory(
        tuple(reader.each("nodes", _OBSERVED, _node)) if observed else (),
        (
            *(() if observed else reader.each("nodes", _MACHINE, reader.machine)),
            *reader.each("pools", _POOL, reader.pool),
        ),
        dict(reader.each("runtimeClasses", ("name", "nodeSelector", "tolerations"), _runtime_class)),
        knows_taints=not is_true(top.get("taintsUnknown")),
        notes=("Its inventory does not say which taints its nodes have.",) if is_true(top.get("taintsUnknown")) else (),
    )
    if not (inventory.nodes or inventory.declarations):
        raise file.error("it lists no node and no pool")
    return inventory


class _Reader:
    def __init__(self, file: File) -> None:
        self.file = file

    @cached_property
    def root(self) -> yaml.Node:
        return yamlio.compose_all(self.file.text, self.file.path)[0]

    def line(self, *path: str | int) -> int:
        found = yamlio.find(self.root, path)
        return yamlio.line_of(found[0]) if found else 1

    def each(self, section: str, keys: tuple[str, ...], build: Callable[[Raw, int], T]) -> Iterator[T]:
        items, names = self.file.first.get(section) or [], set()
        if not isinstance(items, list):
            raise self.file.error(f"`{section}` must be a list, each item with a `name`", self.line(section))
        for index, item in enumerate(items):
            try:
                if not isinstance(item, dict):
                    raise BadEntry(f"each of `{section}` must be a map, such as {{name: one}}")
                for key in item.keys() - keys:
                    cause = f'unknown key "{key}"; {did_you_mean(key, keys)}'
                    raise self.file.error(cause, self.line(section, index, key))
                if (name := as_text(item.get("name"))) and name in names:
                    raise BadEntry(f'"{name}" is listed twice')
                names.add(name)
                yield build(item, index)
            except BadEntry as error:
                raise self.file.error(str(error), self.line(section, index)) from None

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
        )

    def _declaration(self, raw: Raw) -> Declaration:
        platform = as_text(raw.get("platform") or self.file.first.get("platform"))
        if platform and platform not in PLATFORMS:
            raise BadEntry(f'unknown platform "{platform}"; {did_you_mean(platform, PLATFORMS)}')
        known, implied = _labels(raw.get("labels"))
        return Declaration(_name(raw), platform or None, known, taints(raw.get("taints")), implied)


def _name(raw: Raw) -> str:
    if not as_text(raw.get("name")):
        raise BadEntry("this entry needs a `name`")
    return as_text(raw["name"])


def _node(raw: Raw, index: int) -> Node:
    known, unknown = _labels(raw.get("labels"))
    if not known and not unknown:
        raise BadEntry("an observed node needs its `labels`; is the file cut short?")
    name = as_text(raw.get("name"))
    return Node(
        name or f"unnamed-{index + 1}",
        known,
        taints(raw.get("taints")),
        is_true(raw.get("cordoned")),
        unknown if name else (*unknown, ANY_NAME),
    )


def _runtime_class(raw: Raw, index: int) -> tuple[str, RuntimeClass]:
    return _name(raw), runtime_class(raw)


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
