"""Kubernetes quantities, such as `500m` and `1.5Gi`, as exact whole numbers of thousandths."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from bot.support.shapes import as_map, as_text

Amounts = Mapping[str, int]  # resource name → thousandths of a core, a byte or a device

ONE = 1000
_BINARY = {f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", 1)}
_EXPONENTS = {letter: 3 * power for power, letter in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)}
_QUANTITY = re.compile(
    r"\+?([0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:[eE]([-+]?[0-9]{1,2})|([KMGTPE]i|[numkMGTPE]?))"
)


def quantity(value: Any) -> int | None:
    """The amount in thousandths, rounded up as the API server does. None if the value is no quantity."""
    return _parse(as_text(value).strip())


@lru_cache(maxsize=1024)
def _parse(text: str) -> int | None:
    found = _QUANTITY.fullmatch(text)
    if not found:
        return None
    number, exponent, suffix = found.groups()
    whole, _, decimals = number.partition(".")
    scaled = int(whole + decimals) * _BINARY.get(suffix, 1) * ONE
    power = (int(exponent) if exponent else _EXPONENTS.get(suffix, 0)) - len(decimals)
    return int(scaled * 10**power if power >= 0 else -(-scaled // 10**-power))


def amounts(raw: Any) -> dict[str, int]:
    """The entries of a resource list that are quantities."""
    return {name: amount for name, value in as_map(raw).items() if (amount := quantity(value)) is not None}


def exact(resource: str, amount: int) -> str:
    """The shortest usual spelling that reads back as the same amount."""
    if amount % ONE:
        return f"{amount}m"
    units = {**_BINARY, "G": 10**9, "M": 10**6} if amount and _is_bytes(resource) else {}
    whole = amount // ONE
    return min([str(whole), *(f"{whole // size}{unit}" for unit, size in units.items() if not whole % size)], key=len)


def rounded(resource: str, amount: int) -> str:
    """The amount for a reader. Bytes with no short exact spelling are rounded down to two decimals of a binary unit."""
    text = exact(resource, max(amount, 0))
    fitting = [(unit, size) for unit, size in _BINARY.items() if size * ONE <= amount]
    if len(text) <= 5 or not fitting or not _is_bytes(resource):
        return text
    unit, size = fitting[-1]
    return f"{amount * 100 // (size * ONE) / 100:g}{unit}"


def _is_bytes(resource: str) -> bool:
    return resource.endswith(("memory", "storage")) or resource.startswith("hugepages-")
