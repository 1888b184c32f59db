"""A `constraint` block, and whether a client meets it."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from bot.nomad import versions
from bot.nomad.clients import NODE_KEYS, Client
from bot.nomad.placeholders import is_unknown
from bot.placement.pod.constraints import UNKNOWN

DISTINCT_HOSTS, DISTINCT_PROPERTY = "distinct_hosts", "distinct_property"
_PRESENCE = ("is_set", "is_not_set")
_SETS = ("set_contains", "set_contains_any")
_VERSIONS = ("version", "semver")
_OPERATORS = ("=", "!=", "regexp", DISTINCT_HOSTS, DISTINCT_PROPERTY, *versions.ORDERS, *_PRESENCE, *_SETS, *_VERSIONS)
_ALIASES = {"": "=", "==": "=", "is": "=", "not": "!=", "set_contains_all": "set_contains"}
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_NUMBER = re2.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Constraint(NamedTuple):
    """Each side is a literal, or a reference such as `${meta.rack}`."""

    left: str
    operator: str
    right: str = ""

    @staticmethod
    def of(left: str, operator: str, right: str) -> "Constraint":
        """The constraint in one spelling, so that those of one meaning are equal."""
        operator = _ALIASES.get(operator, operator)
        if operator in ("=", "!=") and left and key_of(right) and not (key_of(left) or is_unknown(left)):
            left, right = right, left
        if operator in _SETS and not (key_of(right) or is_unknown(right)):
            right = ",".join(sorted(_members(right)))
        if operator == DISTINCT_PROPERTY:
            right = right or "1"
        return Constraint(left, operator, right)

    def __str__(self) -> str:
        return " ".join(filter(None, (shown(key_of(each) or each) for each in self)))

    @property
    def key(self) -> str:
        """What it is about, such as `meta.rack`."""
        return key_of(self.left) or key_of(self.right) or self.left

    @property
    def is_unknown(self) -> bool:
        return any(map(is_unknown, self))

    def holds_on(self, client: Client) -> bool | None:
        """Whether the client meets it. None if that is unknown."""
        keys = [key for side in (self.left, self.right) if (key := key_of(side))]
        if is_unknown(self.left) or is_unknown(self.operator) or any(map(client.may_have, keys)):
            return None
        left, right = (client.values.get(key) if (key := key_of(side)) else side for side in (self.left, self.right))
        if self.operator in (*_PRESENCE, DISTINCT_PROPERTY):
            return (left is None) == (self.operator == "is_not_set")
        if self.is_unknown:
            return None
        if self.operator == "!=":
            return None if UNKNOWN in (left, right) else (left or "") != (right or "")
        if left is None or right is None:
            return False
        return None if UNKNOWN in (left, right) else holds(left, self.operator, right)

    @property
    def objection(self) -> str:
        """Why the server would refuse a job that has it, or nothing."""
        if self.is_unknown or self.operator == DISTINCT_HOSTS:
            return ""
        if self.operator not in _OPERATORS:
            return f'there is no operator "{self.operator}"'
        if not self.left:
            return "a constraint has no attribute"
        if self.left.startswith("${node.") and self.key not in NODE_KEYS:
            return f"there is no attribute {self.left}; a node has {', '.join(NODE_KEYS)}"
        if self.left.startswith("${") and not key_of(self.left):
            return f'there is no attribute "{self.left}"; did you mean ${{attr.{self.left[2:]}?'
        if self.operator in _PRESENCE:
            return f"{self.operator} takes no value" if self.right else ""
        if self.operator == "regexp":
            return "" if _pattern(self.right) else f'"{self.right}" is no RE2 expression'
        if self.operator in _VERSIONS:
            is_valid = versions.is_valid(self.right, self.operator == "semver")
            return "" if is_valid else f'"{self.right}" is no {self.operator} constraint'
        if self.operator == DISTINCT_PROPERTY and not (_INTEGER.fullmatch(self.right) and int(self.right) > 0):
            return f"the value of {DISTINCT_PROPERTY} must be a number above 0"
        return "" if self.right else f"the constraint on {self.left} has no value"


def key_of(side: str) -> str:
    """The key that a side refers to, or nothing for a literal."""
    return side[2:].removesuffix("}") if side.startswith(("${attr.", "${meta.", "${node.", "${device.")) else ""


def shown(text: str) -> str:
    """The text for a reader, who never wrote our stand-in."""
    return "(unknown)" if UNKNOWN in text else text


def holds(left: str, operator: str, right: str) -> bool:
    """Whether an operator that compares holds between two known values."""
    if operator in versions.ORDERS:
        for shape, number in ((_INTEGER, int), (_NUMBER, float)):
            if shape.fullmatch(left) and shape.fullmatch(right):
                return versions.ORDERS[operator](number(left), number(right))
        return versions.ORDERS[operator](left, right)
    if operator in _VERSIONS:
        return versions.satisfies(left, right, strict=operator == "semver")
    if operator == "regexp":
        return bool((pattern := _pattern(right)) and pattern.search(left))
    if operator in _SETS:
        have, wanted = _members(left), _members(right)
        return wanted <= have if operator == "set_contains" else not wanted.isdisjoint(have)
    return operator in ("=", "!=") and (left == right) == (operator == "=")


def _members(text: str) -> set[str]:
    return {each.strip() for each in text.split(",")}


@lru_cache(maxsize=32)
def _pattern(text: str) -> Any:
    """The expression in RE2, which has Go's syntax and runs in linear time. None if it is not valid."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(text, options)
    except re2.error:
        return None
