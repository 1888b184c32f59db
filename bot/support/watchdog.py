"""Make sure that no renderer outlives the bot, however the bot ends."""

import contextlib
import subprocess
import threading
from collections.abc import Callable, Iterator

from bot.support.errors import MachineFault

# Each line lists the process groups that are running. The input ends when the bot does, even by SIGKILL.
_SCRIPT = 'while read -r line; do groups=$line; done; for each in $groups; do kill -9 "-$each"; done'


class Watchdog:
    """A shell in a session of its own, which kills the watched process groups once its input is closed."""

    def __init__(self) -> None:
        self._groups: set[int] = set()
        self._lock = threading.RLock()  # `fire` runs in a signal handler
        self._shell: subprocess.Popen[bytes] | None = None
        self._has_fired = False

    @contextlib.contextmanager
    def watching(self, group: int) -> Iterator[None]:
        self._report(self._groups.add, group)
        try:
            yield
        finally:
            self._report(self._groups.discard, group)

    def fire(self) -> None:
        with self._lock:
            self._has_fired = True
            if self._shell and self._shell.stdin:
                self._shell.stdin.close()

    def _report(self, change: Callable[[int], None], group: int) -> None:
        with self._lock:
            if self._has_fired:
                raise MachineFault("the review was interrupted")
            change(group)
            if self._shell is None or self._shell.poll() is not None:
                self._shell = subprocess.Popen(
                    ["/bin/sh", "-c", _SCRIPT],
                    bufsize=0,
                    env={},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            assert self._shell.stdin
            self._shell.stdin.write(f"{' '.join(map(str, self._groups))}\n".encode())
