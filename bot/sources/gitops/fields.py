"""Tells which fields of a Flux, Argo CD or k3s object the bot does not know, so that none is ignored in silence."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from bot.support.shapes import as_map
from bot.support.words import code


def unknown_fields(data: Mapping[str, Any], known: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each field that is set and not known.

    `known` gives, for the dotted path of each map, the fields that are applied or that cannot change a pod.
    """
    for path, names in known.items():
        for key, value in as_map(data, *filter(None, path.split("."))).items():
            if value and key not in _words(names):
                yield f"its field {code(f'{path}.{key}'.lstrip('.'))} was not applied"


@cache
def _words(names: str) -> frozenset[str]:
    return frozenset(names.split())
