"""The paths and targets of Kustomize patches."""

from fnmatch import fnmatchcase
from typing import Any

from bot.support.shapes import as_text


def pointer(path: str) -> tuple[str, ...]:
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in path.split("/")[1:])


def matches(pattern: Any, name: str) -> bool:
    """A target's regular expression, read as far as `|` and `.*`: Python's matcher has no bound on its time."""
    return not pattern or any(
        fnmatchcase(name, each.strip("()^$").replace(".*", "*")) for each in as_text(pattern).split("|")
    )
