"""The entries of `operators.yaml` as typed values.

A path starts at the object, or with a dot at the part. `*` is each item of a list. A condition maps paths to values,
and holds if any of them has its value; `"*"` is any value.
"""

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

    at: str  # its path; the table may give several
    # A pod's field → where it is written, below `at`. The table may give a list of fields, and the default is all.
    fields: Mapping[str, str]
    pod_spec: str = ""  # `whole` if `at` is a pod spec that is used as it is; `partial` if the operator adds containers
    when: Raw = _NONE  # a condition for the part to exist
    unless: Raw = _NONE  # a condition for it not to
    inherits: list[str] | tuple[()] = ()  # where it takes a field from that it does not set; the first wins
    inherited_fields: Mapping[str, list[str]] = _NONE  # for one of those paths, the only fields that it has
    inherits_unless: Raw = _NONE  # a condition for inheriting nothing
    merges: list[str] | tuple[()] = ()  # the fields that are joined with the inherited ones, and not replaced
    # The `kind`, the label that it is `named_by`, and the part (`at`) of another object, whose placement this part
    # takes if it has none.
    falls_back_to: Mapping[str, str] = _NONE
    may_inherit: str = ""  # other parts whose placement it may get. One way that fits is enough
    may_tolerate: bool = False  # the operator may add tolerations that the object does not show
    replicas: str = ""  # the path of its count, which is 1 by default
    doubled_when: Raw = _NONE  # a condition that doubles the count
    daemon_when: Raw = _NONE  # a condition for one pod on each node
    resources: str | list[str] = ""  # the path of its requests and limits
    containers: str = ""  # the path of its containers
    storage_class: str = ""  # the path of its volumes' class
    priority_class: str = ""  # the path of a priority class that is not among its `fields`
    labels: Mapping[str, str] = _NONE  # those that the operator gives, with `{name}`, `{kind}` and `{part}`
    labels_from: str = ""  # the path of the user's own labels
    # Its pods get no other label that a selector would name, so a selector that matches none of them is a fault.
    labels_complete: bool = False
    apart_when: Raw = _NONE  # a condition for a required anti-affinity among its own pods
    apart_unless: Raw = _NONE  # a condition for none
    apart_by: str = ""  # the path of that topology key. The default is the host name
    zones_from: str = ""  # the path of a map with `topologyKey` and `zones` that adds a hard spread
    # Whether a spread constraint gets the part's labels as its selector, or the key that asks for that.
    fills_spread: bool | str = False
    budget: Raw = _NONE  # the disruption budget that the operator makes
    budget_from: str = ""  # the path of the user's own budget
    budget_unless: Raw = _NONE  # a condition for no budget


class KindRule(NamedTuple):
    version: str | list[str]  # the API versions that the entry was read from
    read_from: str  # the operator's release
    parts: tuple[PartRule, ...]
    # The paths below which the definition has fields with a placement name that place none of these pods.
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
