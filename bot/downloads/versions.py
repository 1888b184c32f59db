"""Version ranges as Helm, Flux and Argo CD read them: the syntax of Go's Masterminds/semver."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_SUFFIX = r"(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?"
_PART = r"([0-9]{1,18}|[xX*])"
_VERSION = re.compile(rf"v?([0-9]{{1,18}})(?:\.([0-9]{{1,18}}))?(?:\.([0-9]{{1,18}}))?{_SUFFIX}")
_CONDITION = re.compile(rf"(!=|>=|=>|<=|=<|~>|[=<>~^]|)v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_SUFFIX}")


class _SemanticVersion(NamedTuple):
    """Sorts in order of precedence."""

    numbers: tuple[int, ...]
    is_release: bool
    prerelease: tuple[tuple[bool, int, str], ...]


def is_exact(version: str) -> bool:
    found = _VERSION.fullmatch(version)
    return bool(found and found[3])


def newest(versions: Iterable[str], constraint: str) -> str | None:
    """The version that is written exactly so, else the highest in the range. No constraint means any release."""
    offered = list(versions)
    if constraint in offered:
        return constraint
    matching = [(parsed, each) for each in offered if (parsed := _parse(each)) and satisfies(each, constraint)]
    return max(matching)[1] if matching else None


def satisfies(version: str, constraint: str) -> bool:
    parsed = _parse(version)
    return parsed is not None and any(_all_hold(parsed, each) for each in (constraint.strip() or "*").split("||"))


def _all_hold(version: _SemanticVersion, conditions: str) -> bool:
    conditions = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", " ".join(conditions.split())[:500])
    words = re.sub(r"([=<>~^]) ", r"\1", conditions).replace(",", " ").split()
    found = [match for word in words if (match := _CONDITION.fullmatch(word))]
    if not found or len(found) < len(words):
        return False
    # A prerelease is taken only by a range that names one.
    return (version.is_release or any(each[5] for each in found)) and all(_holds(version, each) for each in found)


def _holds(version: _SemanticVersion, condition: re.Match[str]) -> bool:
    operator, given = condition[1], []
    for part in condition.group(2, 3, 4):
        if not (part and part.isdigit()):
            break
        given.append(int(part))
    bound = _version(given, condition[5])

    def shares(count: int) -> bool:
        return list(version.numbers[:count]) == given[:count] and version >= bound

    is_equal = version == bound if len(given) == 3 else shares(len(given))
    match operator:
        case "" | "=":
            return is_equal
        case "!=":
            return not is_equal
        case ">":
            return version > bound and not is_equal
        case "<":
            return version < bound
        case ">=" | "=>":
            return version >= bound
        case "<=" | "=<":
            return version < bound or is_equal
        case "^":
            return shares(next((index + 1 for index, number in enumerate(given) if number), len(given)))
    return shares(min(2, len(given)))


def _parse(text: str) -> _SemanticVersion | None:
    found = _VERSION.fullmatch(text)
    return _version([int(part or 0) for part in found.group(1, 2, 3)], found[4]) if found else None


def _version(numbers: list[int], prerelease: str | None) -> _SemanticVersion:
    parts = prerelease.split(".") if prerelease else []
    order = tuple((False, int(part[:18]), "") if part.isdigit() else (True, 0, part) for part in parts)
    return _SemanticVersion((*numbers, 0, 0, 0)[:3], not parts, order)
