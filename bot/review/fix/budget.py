"""The limit on the patches that one review verifies, since each takes renders of its own."""

import threading
from collections.abc import Collection, Hashable, Iterable

from bot.model.review import Location
from bot.support import limits
from bot.support.words import counted


class PatchBudget:
    """Grants lines to patch. Sources run in parallel but claim in order, so every run grants the same lines."""

    def __init__(
        self, sources: Iterable[Hashable], ids: Collection[str] | None = None, most: float = limits.PATCHES
    ) -> None:
        self.ids, self._most = ids, most  # `ids` are the only findings to patch
        self._waiting = dict.fromkeys(sources)
        self._granted: set[Location] = set()
        self._refused: set[Location] = set()
        self._turn = threading.Condition()

    def claim(self, source: Hashable, lines: list[Location]) -> set[Location]:
        """Those of the lines that may get a patch. A line that several sources share counts once."""
        with self._turn:
            self._turn.wait_for(lambda: not lines or source not in self._waiting or next(iter(self._waiting)) == source)
            for line in lines:
                is_left = line in self._granted or len(self._granted) < self._most
                (self._granted if is_left else self._refused).add(line)
            self.finish(source)
            return self._granted.intersection(lines)

    def finish(self, source: Hashable) -> None:
        """Let the next source claim."""
        with self._turn:
            self._waiting.pop(source, None)
            self._turn.notify_all()

    def notices(self) -> list[str]:
        if not self._refused:
            return []
        return [
            f"A review verifies patches for at most {self._most} lines, so none was tried for "
            f"{counted(len(self._refused), 'more line')}. `placement-bot fix` has no such limit."
        ]
