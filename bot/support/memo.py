"""Work that several threads want, done once."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from bot.support.errors import DownloadFailed

T = TypeVar("T")


class Memo:
    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.RLock] = {}
        self._results: dict[Hashable, Any] = {}
        self._refusals: dict[Hashable, str] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        """What is unavailable stays so."""
        with self._locks.setdefault(key, threading.RLock()):
            if key in self._refusals:
                raise DownloadFailed(self._refusals[key])
            if key not in self._results:
                try:
                    self._results[key] = work()
                except DownloadFailed as error:
                    self._refusals[key] = str(error)
                    raise
            result: T = self._results[key]
            return result


class once(Generic[T]):
    """A cached property with a lock for each object. Python 3.11's has one for the whole class."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function = function

    def __get__(self, instance: Any, owner: object = None) -> T:
        memo: Memo = vars(instance).get("_once") or vars(instance).setdefault("_once", Memo())
        return memo.get(self._function, lambda: self._function(instance))
