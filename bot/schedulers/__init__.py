"""One file for each scheduler, named after it. Each is imported when a review first meets one of its workloads."""

from importlib import import_module

from bot.model.scheduler import Scheduler


def scheduler_named(name: str) -> Scheduler:
    """The scheduler that a variant or a cluster names."""
    found: Scheduler = import_module(f"{__name__}.{name}").SCHEDULER
    return found
