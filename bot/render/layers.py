"""Layers of values, from a values file or from `--set`."""

from functools import cache, lru_cache
from typing import Any

import yaml

from bot.model.rendering import FileRole, Layer, ValuePath
from bot.model.review import Location, Values
from bot.support import values, yamlio
from bot.support.assignments import assigned, path_of, value_of
from bot.support.errors import FileError
from bot.support.text import decode


def file_layer(data: bytes, name: str, role: FileRole, *, in_repository: bool = True, scope: ValuePath = ()) -> Layer:
    """The layer of a values file. Raises FileError if it is not a map of values."""
    documents, merged = _parse(data, name)

    @cache
    def locate(path: ValuePath) -> Location | None:
        if in_repository and path[: len(scope)] == scope:
            for document in reversed(documents):
                if found := yamlio.find(document, path[len(scope) :]):
                    return Location(name, yamlio.line_of(found[0]))
        return None

    return Layer(role, values.nest(scope, merged), locate, name if in_repository else None, scope)


def set_layer(current: Values, name: str, value: str, as_text: bool, where: Location | None) -> Layer:
    """The layer that sets one value over `current`, from a dotted name as Helm's `--set` takes it."""
    path, typed = path_of(name)[:50], value_of(value, as_text)
    depth = next((index for index, step in enumerate(path) if isinstance(step, int)), len(path))
    data = values.nest(path[:depth], assigned(values.get(current, path[:depth]), path[depth:], typed)) if depth else {}

    def locate(asked: ValuePath) -> Location | None:
        return where if asked[: len(path)] == path[: len(asked)] else None

    return Layer(FileRole.OVERRIDE, data, locate)


@lru_cache(maxsize=32)
def _parse(data: bytes, name: str) -> tuple[list[yaml.Node], dict[str, Any]]:
    documents = yamlio.compose_all(decode(data, name), name)
    for document in documents:
        if not isinstance(document, yaml.MappingNode):
            raise FileError(name, yamlio.line_of(document), "values must be a map of keys and values")
    return documents, values.merge(*map(yamlio.construct, documents))
