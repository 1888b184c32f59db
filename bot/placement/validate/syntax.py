"""The syntax that Kubernetes requires of label keys, label values and object names."""

import re
from collections.abc import Iterator

_NAME = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")


def is_subdomain(name: str) -> bool:
    return len(name) <= 253 and all(map(_DNS_LABEL.fullmatch, name.split(".")))


def is_namespace(name: str) -> bool:
    return len(name) <= 63 and bool(_DNS_LABEL.fullmatch(name))


def key_errors(key: str) -> Iterator[str]:
    prefix, slash, name = key.rpartition("/")
    if not key:
        yield "a label key is missing"
    elif not _NAME.fullmatch(name) or (slash and not is_subdomain(prefix)):
        yield f"`{key}` is not a valid label key"


def value_errors(value: str) -> Iterator[str]:
    if len(value) > 63:
        yield f"`{value[:63]}…` is longer than the 63 characters of a label value"
    elif value and not _NAME.fullmatch(value):
        yield f"`{value}` is not a valid label value"


def label_errors(key: str, value: str) -> Iterator[str]:
    yield from key_errors(key)
    yield from value_errors(value)
