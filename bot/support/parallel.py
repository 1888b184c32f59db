"""Do things side by side. The work is in subprocesses, so threads suffice, and calls may nest."""

import os
import threading
from collections.abc import Callable, Iterable
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = min(16, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """The results of two functions that run at the same time."""
    results: list[Any] = each(lambda function: function(), (first, second))
    return results[0], results[1]


def each(function: Callable[[T], R], items: Iterable[T], workers: int = CORES + 1) -> list[R]:
    """The results of `function` in order. The first exception stops new work, and is raised when the rest has ended."""
    waiting = list(enumerate(items))[::-1]
    results: dict[int, R] = {}
    errors: list[BaseException] = []

    def work() -> None:
        while not errors:
            try:
                index, item = waiting.pop()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException as error:
                errors.append(error)

    threads = [
        threading.Thread(target=copy_context().run, args=(work,), daemon=True)
        for _ in range(min(workers, len(waiting)) - 1)
    ]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(results))]
