"""Lenient readers for parsed YAML and JSON. A value of the wrong shape reads as empty."""

from collections.abc import Mapping
from typing import Any


def as_map(value: Any, *path: str) -> Mapping[str, Any]:
    """The map at `path` below `value`, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def as_maps(value: Any) -> list[Mapping[str, Any]]:
    """The items of a list that are maps."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """A scalar as YAML would write it, or the empty string for a null, a list or a map."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else ""


def as_texts(value: Any) -> list[str]:
    """The scalars of a list, or the one that stands alone, as text. Empty ones are left out."""
    return [text for each in (value if isinstance(value, list) else [value]) if (text := as_text(each))]
