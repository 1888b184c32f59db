"""Regular expressions that are compiled on first use. A review meets few of them, and all would slow its start."""

import re
from typing import Any, AnyStr, cast


class _Uncompiled:
    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(*self._arguments), name))
        return found


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, for a module's constants. Use the result's own methods: the functions of `re` refuse it."""
    return cast("re.Pattern[AnyStr]", _Uncompiled(pattern, flags))
