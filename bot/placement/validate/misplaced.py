"""Placement fields that stand where the API server does not look for them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from bot.placement.pod.parsing import AFFINITIES, FIELDS, PREFERRED, REQUIRED
from bot.placement.pod.workloads import Path, Problem, Raw

_INSIDE_AFFINITY = (*AFFINITIES, "nodeSelectorTerms", REQUIRED, PREFERRED)
# Users choose the keys of these maps, so a string under any key is valid in them.
_FREE_MAPS = frozenset("labels annotations matchLabels selector volumeAttributes options parameters".split())
_LOWERCASE_POD_FIELDS = frozenset("hostname subdomain priority".split())


def _normalised(name: str) -> str:
    return re.sub(r"[-_]|s$", "", name.lower())


_POD_FIELDS = (*FIELDS, "priorityClassName")
_NAMES = {_normalised(name): name for name in (*_POD_FIELDS, *_INSIDE_AFFINITY)} | {"runtimeclas": "runtimeClassName"}


@lru_cache(maxsize=4096)
def _intended_field(key: str) -> str | None:
    return _NAMES.get(_normalised(key))


def misplaced(value: Any, at: Path, pod_spec: Path) -> Iterator[Problem]:
    """The misplaced fields at or below `value`, whose path is `at`. Empty ones are harmless and are skipped."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict | list):
                yield from misplaced(item, (*at, index), pod_spec)
    elif isinstance(value, dict):
        if at == pod_spec:
            yield from _unindented_labels(value)
        for key, item in value.items():
            if not item or (at == pod_spec and key in _POD_FIELDS) or (not at and key == "status"):
                continue
            nested = isinstance(item, dict | list)
            if (name := _intended_field(key)) and (nested or not at or at[-1] not in _FREE_MAPS):
                yield _problem(key, name, at, pod_spec)
            elif nested:
                yield from misplaced(item, (*at, key), pod_spec)


def _problem(key: str, name: str, at: Path, pod_spec: Path) -> Problem:
    field = name if name in _POD_FIELDS else "affinity"
    if at == pod_spec and name in _POD_FIELDS:
        detail = f"a pod spec has no field `{key}` (did you mean `{name}`?)"
    else:
        place = f"under `{_dotted(at)}`" if at else "at the top of the object"
        home = _dotted(pod_spec if name in _POD_FIELDS else (*pod_spec, field))
        detail = f"`{key}` stands {place}, and belongs under `{home}`"
    return Problem(field, _dotted((*at, key)), detail, key, is_layout=True)


def _unindented_labels(spec: Raw) -> Iterator[Problem]:
    """Entries that follow `nodeSelector` but are indented too little to be in it."""
    follows = False
    for key, value in spec.items():
        like_label = "/" in key or "." in key or (key.islower() and key not in _LOWERCASE_POD_FIELDS)
        if follows and like_label and isinstance(value, str | int | float) and not _intended_field(key):
            yield Problem(
                "nodeSelector", key, f"`{key}` stands beside `nodeSelector` instead of under it", key, is_layout=True
            )
        else:
            follows = key == "nodeSelector"


def _dotted(path: Path) -> str:
    return ".".join(step for step in path if isinstance(step, str))
