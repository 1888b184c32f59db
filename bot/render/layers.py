"""Values that are written in a file."""

from functools import lru_cache
from typing import Any

import yaml

from bot.model.facts import FileRole, ValuePath
from bot.model.rendering import Layer
from bot.model.review import Location
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.text import decode


def file_layer(data: bytes, name: str, role: FileRole, *, in_repository: bool = True, scope: ValuePath = ()) -> Layer:
    """The layer of a values file. Raises FileError if it is not a map of values."""
    documents, merged = _parse(data, name)

    def locate(path: ValuePath) -> Location | None:
        if in_repository and path[: len(scope)] == scope:
            for document in reversed(documents):
                if found := yamlio.find(document, path[len(scope) :]):
                    return Location(name, yamlio.line_of(found[0]))
        return None

    return Layer(role, values.nest(scope, merged), locate, name if in_repository else None, scope)


@lru_cache(maxsize=32)
def _parse(data: bytes, name: str) -> tuple[list[yaml.Node], dict[str, Any]]:
    documents = yamlio.compose_all(decode(data, name), name)
    for document in documents:
        if not isinstance(document, yaml.MappingNode):
            raise FileError(name, yamlio.line_of(document), "values must be a map of keys and values")
    return documents, values.merge(*map(yamlio.construct, documents))
