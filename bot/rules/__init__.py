"""One file per rule, found by being here. Pure: workloads, nodes and evidence → faults and proposed fixes."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module

from bot.placement import KUBERNETES
from bot.rules.base import RULES, Rule


@cache
def all_rules(scheduler: str = KUBERNETES) -> Mapping[str, Rule]:
    """The rules for that scheduler's workloads, by name. Every name is among those for Kubernetes."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return {each.name: each for each in sorted(RULES, key=lambda each: each.name) if scheduler in each.schedulers}
