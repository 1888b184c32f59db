"""One file for each scheduler, named after it. Each is imported when a review first meets one of its workloads."""

from importlib import import_module
from typing import TYPE_CHECKING

from bot.model.scheduler import Scheduler

if TYPE_CHECKING:  # a review draws no map
    from bot.model.map import Surveyor


def scheduler_named(name: str) -> Scheduler:
    """The scheduler that a variant or a cluster names."""
    found: Scheduler = import_module(f"{__name__}.{name}").SCHEDULER
    return found


def surveyor_named(name: str) -> "Surveyor":
    """The same scheduler, for the map. It is the module `NAME_map`."""
    return import_module(f"{__name__}.{name}_map")
