"""Helm values as nested data: paths into them, and Helm's way to merge them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

Path = tuple[str | int, ...]
MISSING: Any = object()
_MAPS = (dict, Mapping)  # the first is far quicker to test for


def get(data: Any, path: Path, default: Any = None) -> Any:
    for step in path:
        if isinstance(data, _MAPS):
            if step not in data:
                return default
        elif not (isinstance(step, int) and isinstance(data, list) and step < len(data)):
            return default
        data = data[step]
    return data


def walk(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every entry below `data`, parents first."""
    children: Any = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for step, child in children:
        yield (*path, step), child
        if child and isinstance(child, dict | list):
            yield from walk(child, (*path, step))


def strings(data: Any) -> Iterator[str]:
    """Every key and value below `data` that is text."""
    return (each for path, value in walk(data) for each in (path[-1], value) if isinstance(each, str))


def mapped(data: Any, change: Callable[[Any], Any], keys: bool = False) -> Any:
    """A copy of `data` with `change` applied to each scalar, and with `keys` to each key too."""
    if isinstance(data, dict):
        return {change(key) if keys else key: mapped(value, change, keys) for key, value in data.items()}
    return [mapped(each, change, keys) for each in data] if isinstance(data, list) else change(data)


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """The layers merged as Helm does: maps merge, and anything else replaces. A null is kept."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merge(merged[key], value) if both else value
    return merged


def nest(path: Path, value: Any) -> Any:
    for step in reversed(path):
        value = {step: value}
    return value


def override(current: Mapping[str, Any], settings: Mapping[Path, Any]) -> dict[str, Any]:
    """The smallest override of `current` that sets those paths; MISSING removes one.

    Helm replaces a list whole, so a path into a list brings a copy of it.
    """
    result: dict[str, Any] = {}
    for path, value in settings.items():
        depth = next((index for index, step in enumerate(path) if isinstance(step, int)), len(path))
        if depth < len(path):
            whole = get(result, path[:depth]) or get(current, path[:depth])
            value = _edited(whole, path[depth:], value)
        entry = nest(path[:depth], None if value is MISSING else value)
        result |= merge({key: result[key] for key in entry if key in result}, entry)
    return result


def _edited(data: Any, path: Path, value: Any) -> Any:
    step, rest = path[0], path[1:]
    copy: Any = list(data or ()) if isinstance(step, int) else dict(data) if isinstance(data, dict) else {}
    if isinstance(step, int) and step >= len(copy):
        return copy
    if rest:
        copy[step] = _edited(get(copy, (step,)), rest, value)
    elif value is not MISSING:
        copy[step] = value
    elif isinstance(step, int) or step in copy:
        del copy[step]
    return copy


def dotted(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
