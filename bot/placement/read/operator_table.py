"""The entries of `operators.yaml` as typed values. docs/operators.md explains each key."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from bot.placement.pod.parsing import AFFINITIES, FIELDS
from bot.placement.pod.workloads import Raw
from bot.support import yamlio
from bot.support.shapes import as_texts

POD_FIELDS = (*FIELDS, "priorityClassName")
PLACEMENT_NAMES = (*POD_FIELDS, *AFFINITIES)
_FILE = Path(__file__).with_name("operators.yaml")
_NONE: Mapping[str, Any] = MappingProxyType({})


class PartRule(NamedTuple):
    """How an operator makes one sort of pod."""

    at: str
    fields: Mapping[str, str]  # a pod's field → where it is written, below `at`
    pod_spec: str = ""
    when: Raw = _NONE
    unless: Raw = _NONE
    inherits: list[str] | tuple[()] = ()
    inherited_fields: Mapping[str, list[str]] = _NONE
    inherits_unless: Raw = _NONE
    merges: list[str] | tuple[()] = ()
    falls_back_to: Mapping[str, str] = _NONE
    may_inherit: str = ""
    may_tolerate: bool = False
    replicas: str = ""
    doubled_when: Raw = _NONE
    daemon_when: Raw = _NONE
    resources: str | list[str] = ""
    containers: str = ""
    storage_class: str = ""
    priority_class: str = ""
    labels: Mapping[str, str] = _NONE
    labels_from: str = ""
    labels_complete: bool = False
    apart_when: Raw = _NONE
    apart_unless: Raw = _NONE
    apart_by: str = ""
    zones_from: str = ""
    fills_spread: bool | str = False
    budget: Raw = _NONE
    budget_from: str = ""
    budget_unless: Raw = _NONE


class KindRule(NamedTuple):
    version: str | list[str]
    read_from: str
    parts: tuple[PartRule, ...]
    ignores: list[str] | tuple[()] = ()


@cache
def operator_kinds() -> frozenset[str]:
    """The kinds that have an entry. Finding them needs no parse of the table, which most reviews never use."""
    return frozenset(re.findall(r"(?m)^[\w.]+/(\w+):", _FILE.read_text(encoding="utf-8")))


def entry_for(group: str, kind: str) -> KindRule | None:
    return operator_table().get(f"{group}/{kind}") if kind in operator_kinds() else None


@cache
def operator_table() -> Mapping[str, KindRule]:
    """The entries by `group/Kind`."""
    (entries,) = yamlio.load_all(_FILE.read_text(encoding="utf-8"), _FILE.name)
    return {
        kind: KindRule(
            **entry | {"parts": tuple(_part(each, at) for each in entry["parts"] for at in as_texts(each["at"]))}
        )
        for kind, entry in entries.items()
    }


def _part(raw: dict[str, Any], at: str) -> PartRule:
    fields = raw.get("fields", POD_FIELDS)
    places = fields if isinstance(fields, dict) else {name: name for name in fields}
    whole: dict[str, Any] = {**raw, "at": at, "fields": places}
    return PartRule(**whole)
