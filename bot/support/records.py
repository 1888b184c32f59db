"""Frozen values as bytes, for a cache. Reading them back is far quicker than working them out again."""

import io
import os
import pickle
import sys
from dataclasses import is_dataclass
from types import MappingProxyType
from typing import Any


def version(package: str) -> str:
    """A cache key that changes when the package is installed anew or edited, as its records may then."""
    files = (each for folder in sys.modules[package].__path__ for each in os.scandir(folder) if each.is_file())
    return repr(sorted((each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files))


def dumps(value: object) -> bytes:
    stream = io.BytesIO()
    writer = pickle.Pickler(stream, pickle.HIGHEST_PROTOCOL)
    writer.dispatch_table = {MappingProxyType: lambda each: (dict, (dict(each),))}
    writer.dump(value)
    return stream.getvalue()


def loads(data: bytes | None, package: str) -> Any:
    """The value, or None if there is none or it holds more than plain data and that package's records."""

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            """Only these are ever called, so that a forged cache cannot run code."""
            found = getattr(sys.modules.get(module), name, None)
            is_record = is_dataclass(found) or hasattr(found, "_fields")
            if found is dict or (is_record and getattr(found, "__module__", "").startswith(f"{package}.")):
                return found
            raise pickle.UnpicklingError(f"{module}.{name} is no record")

    try:
        return Reader(io.BytesIO(data)).load() if data else None
    except pickle.UnpicklingError:
        return None
