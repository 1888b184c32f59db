"""The values that a job's variables are given, and where each is written."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from bot.model.review import Location
from bot.render.nomad.syntax import HclDocument
from bot.support.errors import FileError
from bot.support.process import LimitExceeded
from bot.support.text import decode


class Definition(NamedTuple):
    """The text that gives a variable or a local its value."""

    location: Location
    text: str


class VarFile(NamedTuple):
    path: str
    text: str
    is_json: bool
    definitions: Mapping[str, Definition]


def read_var_file(path: str, data: bytes) -> VarFile:
    """A var file in HCL or JSON. Raises FileError."""
    try:
        return _read(path, decode(data, path).replace("\r\n", "\n"))
    except json.JSONDecodeError as error:
        raise FileError(path, error.lineno, f"not JSON: {error.msg}") from None
    except LimitExceeded as error:
        raise FileError(path, None, str(error)) from None
    except (RecursionError, ValueError):
        raise FileError(path, None, "it is nested too deeply, or a number in it is too long") from None


def _read(path: str, text: str) -> VarFile:
    if not text.lstrip().startswith("{"):
        document = HclDocument(text)
        found = {
            each.name: Definition(Location(path, document.lines(each.value)[0]), document.text(each.value))
            for each in document.top.attributes
        }
        return VarFile(path, text, False, found)
    lines = {
        name: number for number, line in enumerate(text.split("\n"), 1) for name in re.findall(r'"([\w-]+)" *:', line)
    }
    return stated(path, json.loads(text), lines)


def stated(path: str, values: Mapping[str, Any], lines: Mapping[str, int]) -> VarFile:
    """Values that are given as data, with the line of each in that file."""
    found = {
        name: Definition(Location(path, lines.get(name, 1)), json.dumps(value, default=str, ensure_ascii=False))
        for name, value in values.items()
    }
    return VarFile(path, json.dumps(dict(values), default=str), True, found)
