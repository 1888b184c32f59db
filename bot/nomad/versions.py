"""The operators `version` and `semver`."""

import operator
from collections.abc import Callable
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

import re2

_WORDS = r"[0-9A-Za-z~-]+(?:\.[0-9A-Za-z~-]+)*"
_VERSION = re2.compile(
    rf"v?([0-9]{{1,18}}(?:\.[0-9]{{1,18}})*)(?:-({_WORDS})|([A-Za-z~](?:\.?{_WORDS})?))?(?:\+{_WORDS})?"
)
_BOUND = re2.compile(r"\s*(~>|[<>!]=|[<>=]|)\s*(\S+)\s*")
ORDERS: dict[str, Callable[..., bool]] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class _GoVersion(NamedTuple):
    numbers: tuple[int, ...]  # at least three
    written: int  # how many of them were given
    prerelease: str


def is_valid(bounds: str, strict: bool) -> bool:
    return _bounds(bounds, strict) is not None


def satisfies(text: str, bounds: str, strict: bool) -> bool:
    """Whether a version meets all of the bounds. `strict` is `semver`, which orders pre-releases like any version."""
    version, parsed = _parse(text), _bounds(bounds, strict)
    return bool(version and parsed and all(_meets(version, sign, bound, strict) for sign, bound in parsed))


@lru_cache(maxsize=1024)
def _parse(text: str) -> _GoVersion | None:
    if not (found := _VERSION.fullmatch(text)):
        return None
    numbers = tuple(map(int, found[1].split(".")))
    return _GoVersion(numbers + (0,) * (3 - len(numbers)), len(numbers), found[2] or found[3] or "")


@lru_cache(maxsize=1024)
def _bounds(text: str, strict: bool) -> list[tuple[str, _GoVersion]] | None:
    bounds = []
    for each in text.split(","):
        found = _BOUND.fullmatch(each)
        if not (found and (version := _parse(found[2]))) or (strict and found[1] == "~>"):
            return None
        bounds.append((found[1], version))
    return bounds


def _meets(version: _GoVersion, sign: str, bound: _GoVersion, strict: bool) -> bool:
    order = _compare(version, bound)
    if sign in ("", "=", "!="):
        return bool(order) == (sign == "!=")
    if not strict and version.prerelease and not (bound.prerelease and version.numbers == bound.numbers):
        return False
    if sign != "~>":
        return ORDERS[sign](order, 0)
    fixed, last = bound.written - 1, len(bound.numbers) - 1
    return (
        order >= 0
        and bool(version.prerelease) == bool(bound.prerelease)
        and len(version.numbers) > last
        and version.numbers[:fixed] == bound.numbers[:fixed]
        and version.numbers[last] >= bound.numbers[last]
    )


def _compare(first: _GoVersion, second: _GoVersion) -> int:
    """Below, at or above zero, as the first is older, the same or newer."""
    for ours, theirs in zip_longest(first.numbers, second.numbers, fillvalue=0):
        if ours != theirs:
            return ours - theirs
    if not (first.prerelease and second.prerelease):
        return bool(second.prerelease) - bool(first.prerelease)
    for left, right in zip_longest(first.prerelease.split("."), second.prerelease.split("."), fillvalue=""):
        if _rank(left) != _rank(right):
            # Unlike the standard, Nomad sorts a missing part after a word.
            if not (left and right):
                return 1 if (left or right).isdigit() == bool(left) else -1
            return 1 if _rank(left) > _rank(right) else -1
    return 0


def _rank(part: str) -> tuple[bool, int, str]:
    return (False, int(part), "") if part.isdigit() and len(part) < 19 else (True, 0, part)
