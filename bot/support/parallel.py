"""Do things side by side. The work is in subprocesses, so threads suffice, and calls may nest."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = min(16, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """The results of two functions that run at the same time."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(copy_context().run, second)
        return first(), other.result()


def each(function: Callable[[T], R], items: Iterable[T], workers: int = CORES + 1) -> list[R]:
    """The results of `function` in order. An exception stops new work, and is raised when the rest has ended."""
    if len(waiting := list(items)) < 2:
        return list(map(function, waiting))
    context = copy_context()
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), waiting))
