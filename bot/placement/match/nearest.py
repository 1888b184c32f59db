"""Suggest the existing label that a missing one most likely was meant to be."""

from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import islice

from bot.placement.cluster.index import Index
from bot.placement.pod.constraints import Requirement

# Among thousands of host names, none is worth a slow search.
_MAX_COMPARED = 100
_MIN_SIMILARITY = 0.75


def nearest_label(requirement: Requirement, index: Index) -> str:
    """The most similar `key=value`, or node name for a requirement on names. Empty when nothing is similar."""
    if requirement not in index.nearest:
        index.nearest[requirement] = _nearest(requirement, index)
    return index.nearest[requirement]


def _nearest(requirement: Requirement, index: Index) -> str:
    key = requirement.key
    if not requirement.needs_label:
        return ""
    if not _values(key, index, requirement.on_field):
        scores = {other: _similarity(requirement, other, index) for other in index.keys}
        key = max(scores, key=lambda other: scores[other], default="")
        if requirement.on_field or scores.get(key, 0) < _MIN_SIMILARITY:
            return ""
    values = _values(key, index, requirement.on_field)
    wanted = requirement.values[0] if requirement.values else ""
    value = wanted if wanted in values else max(islice(values, _MAX_COMPARED), key=lambda each: _ratio(wanted, each))
    return value if requirement.on_field else f"{key}={value}" if value else key


def _values(key: str, index: Index, on_field: bool) -> Collection[str]:
    """The values that nodes have, or else those that pools choose from."""
    return index.values(key, on_field) or [
        value
        for node in index.members(index.uncertain)
        for each in node.unknown
        if each.key == key and each.operator == "In"
        for value in each.values
    ]


def _similarity(requirement: Requirement, key: str, index: Index) -> float:
    """How similar `key` is to the required one: mostly by the name after the slash and by having the same value."""
    names = _ratio(requirement.key.rpartition("/")[2], key.rpartition("/")[2])
    distinctive = [value for value in requirement.values if value not in ("", "true", "false")]
    same_value = any(value in index.values(key) for value in distinctive)
    return names + _MIN_SIMILARITY * same_value + _ratio(requirement.key, key) / 100


def _ratio(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower()[:320], other.lower()[:320]).ratio()
