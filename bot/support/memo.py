"""Work that several threads want, done once."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


class Memo:
    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.RLock] = {}
        self._results: dict[Hashable, Any] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        """The result of `work`, which runs once for each key."""
        if key not in self._results:
            with self._locks.setdefault(key, threading.RLock()):
                if key not in self._results:
                    self._results[key] = work()
        result: T = self._results[key]
        return result


def memo_of(owner: object) -> Memo:
    """The memo that lives as long as that object."""
    memo: Memo = vars(owner).get("_memoized") or vars(owner).setdefault("_memoized", Memo())
    return memo


def forget(owner: object) -> None:
    """Drop all that is memoized for that object."""
    cached = [name for name in list(vars(owner)) if isinstance(getattr(type(owner), name, None), once)]
    for name in ("_memoized", *cached):
        vars(owner).pop(name, None)


def memoized(function: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """Keep a function's result for each set of arguments, for as long as the first argument lives."""

    def remembered(owner: S, /, *arguments: P.args, **options: P.kwargs) -> T:
        key = (function, *arguments, *options.items())
        return memo_of(owner).get(key, lambda: function(owner, *arguments, **options))

    return remembered


class once(Generic[T]):
    """A cached property with a lock for each object. Python 3.11's has one for the whole class."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function, self._name = memoized(function), function.__name__

    def __get__(self, instance: Any, owner: object = None) -> T:
        if instance is None:
            return cast(T, self)
        vars(instance)[self._name] = value = self._function(instance)  # from now on, Python finds it there first
        return value
