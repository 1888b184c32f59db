"""Do things side by side. The work is in subprocesses, so threads suffice, and calls may nest."""

import os
import threading
from collections.abc import Callable, Iterable
from contextvars import copy_context
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = min(16, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class Task(Generic[R]):
    """A function that runs in the background from now on."""

    def __init__(self, function: Callable[[], R]) -> None:
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=copy_context().run, args=(self._run, function), daemon=True)
        self._thread.start()

    def _run(self, function: Callable[[], R]) -> None:
        try:
            self._result = function()
        except BaseException as error:
            self._error = error

    def wait(self) -> None:
        self._thread.join()

    def result(self) -> R:
        """What it returns or raises, once it has ended."""
        self.wait()
        if self._error:
            raise self._error
        return self._result


def both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """The results of two functions that run at the same time."""
    task = Task(second)
    try:
        own = first()
    finally:
        task.wait()
    return own, task.result()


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

    helpers = [Task(work) for _ in range(min(workers, len(waiting)) - 1)]
    work()
    for helper in helpers:
        helper.wait()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(results))]
