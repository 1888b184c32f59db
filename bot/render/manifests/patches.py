"""The paths and targets of Kustomize patches."""

import re
from fnmatch import fnmatchcase
from typing import Any

from bot.placement.pod.parsing import FIELDS
from bot.support.shapes import as_text

_PLACEMENT = re.compile(rf"""(?m)(?<![\w.-])({"|".join(FIELDS)})(?:[\\"']* *[:=]|[/"',}}]| *\r?$)""")


def pointer(path: str) -> tuple[str, ...]:
    """The steps of a JSON pointer."""
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in path.split("/")[1:])


def placement_field(text: str) -> str:
    """The first placement field that a patch or a manifest names, or the empty string."""
    found = _PLACEMENT.search(text)
    return found[1] if found else ""


def matches(pattern: Any, name: str) -> bool:
    """Whether a name matches a target's regex. Only `|` and `.*` are read, since a regex can run for ever."""
    return not pattern or any(
        fnmatchcase(name, each.strip("()^$").replace(".*", "*")) for each in as_text(pattern).split("|")
    )
