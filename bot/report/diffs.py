"""Patches and placement changes, as the few lines that a reader needs."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

from bot.model.review import Change
from bot.support import yamlio

_GAP = 2
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")


def changed_lines(patch: str) -> list[str]:
    """A unified diff without its context, but for short gaps. Each run of lines is headed by its file and line."""
    shown: list[str] = []
    gap: list[str] | None = None  # the context since this hunk's last change
    path, number, old, new = "", 0, 0, 0
    for line in patch.replace("\r\n", "\n").split("\n"):
        if old <= 0 and new <= 0:
            # Between hunks. Inside one, "--- x" is a removed line and no header.
            if line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
                path = re.sub(r"^[ab]/", "", line[4:].rstrip("\t").strip('"'))
            elif hunk := _HUNK.match(line):
                number, old, new, gap = int(hunk[1]), int(hunk[2] or 1), int(hunk[3] or 1), None
        elif not line.startswith("\\"):
            if line.startswith(("+", "-")):
                shown += gap if gap is not None and len(gap) <= _GAP else [f"@@ {path}:{max(number, 1)} @@"]
                shown.append(line)
                gap = []
            elif gap is not None:
                gap.append(line)
            number += not line.startswith("+")
            old -= not line.startswith("+")
            new -= not line.startswith("-")
    return shown


def yaml_lines(data: Any) -> list[str]:
    return yamlio.dump(data).splitlines()


def field_diff(change: Change) -> list[str]:
    """The field as YAML, with what went and what came marked."""
    before, after = (yaml_lines({change.field: side}) if side else [] for side in (change.before, change.after))
    lines = []
    for kind, old, old_end, new, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind == "equal":
            lines += [f" {line}" for line in before[old:old_end]]
        else:
            lines += [f"-{line}" for line in before[old:old_end]] + [f"+{line}" for line in after[new:new_end]]
    return lines


def alike(changes: Iterable[Change]) -> list[list[Change]]:
    """The changes, with those together that differ only in their workload."""
    groups: dict[str, list[Change]] = {}
    for change in changes:
        groups.setdefault(repr(change._replace(source="", workload="")), []).append(change)
    return list(groups.values())
