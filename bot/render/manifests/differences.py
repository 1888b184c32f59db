"""Where two renders of one source differ in meaning."""

from itertools import zip_longest
from typing import Any

from bot.render.manifests.documents import documents
from bot.support import values, yamlio
from bot.support.errors import FileError


def differing_fields(first: str, second: str) -> set[values.Path]:
    """The path of each field that differs, after the number of its document. Comments and layout do not count."""
    pairs = zip_longest(*([text for text, _ in documents(each)] for each in (first, second)), fillvalue="")
    return {
        (number, *path)
        for number, (old, new) in enumerate(pairs)
        if old != new
        for path, _ in _fields(old) ^ _fields(new)
    }


def _fields(document: str) -> set[tuple[values.Path, str]]:
    try:
        data: Any = yamlio.load_all(document, "")
    except FileError:
        data = [document]
    return {(path, repr(value)) for path, value in values.walk(data) if not (value and isinstance(value, dict | list))}
