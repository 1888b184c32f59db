"""Frozen values as bytes, for a cache. Reading them back is far quicker than working them out again."""

import io
import pickle
import sys
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any


@cache
def version() -> str:
    """A cache key that changes when the bot is installed anew or edited."""
    files = (each for pattern in ("*.py", "*.yaml") for each in Path(__file__).parents[1].rglob(pattern))
    return repr(sorted((each.name, status.st_size, status.st_mtime_ns) for each in files for status in [each.stat()]))


def dumps(value: object) -> bytes:
    stream = io.BytesIO()
    writer = pickle.Pickler(stream, pickle.HIGHEST_PROTOCOL)
    writer.dispatch_table = {MappingProxyType: lambda each: (dict, (dict(each),))}
    writer.dump(value)
    return stream.getvalue()


def loads(data: bytes | None) -> Any:
    """The value, or None if there is none or it holds more than plain data and the bot's own records."""

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            """Only these are ever called, so that a forged cache cannot run code."""
            found = getattr(sys.modules.get(module), name, None)
            is_record = is_dataclass(found) or hasattr(found, "_fields")
            if found is dict or (is_record and getattr(found, "__module__", "").startswith("bot.")):
                return found
            raise pickle.UnpicklingError(f"{module}.{name} is no record")

    try:
        return Reader(io.BytesIO(data)).load() if data else None
    except pickle.UnpicklingError:
        return None
