"""One file per rule, named after it. Pure: workloads, nodes and evidence → faults and proposed fixes."""

import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.rules.base import Rule

_SHARED = ("advice.py", "base.py")


@cache
def rule_names() -> tuple[str, ...]:
    """The names of all rules. They come from the file names, so that checking a config imports no rule."""
    files = (
        name for name in os.listdir(__path__[0]) if name.endswith(".py") and name[0] != "_" and name not in _SHARED
    )
    return tuple(sorted(name.removesuffix(".py").replace("_", "-") for name in files))


@cache
def all_rules() -> "Mapping[str, Rule]":
    from bot.rules.base import RULES

    for name in rule_names():
        import_module(f"{__name__}.{name.replace('-', '_')}")
    return {name: RULES[name] for name in rule_names()}


def rules_for(scheduler: str) -> "Mapping[str, Rule]":
    """The rules for that scheduler's workloads. Those of any but Kubernetes are in the file `_<scheduler>.py`."""
    return all_rules() if scheduler == "kubernetes" else import_module(f"{__name__}._{scheduler}").RULES
