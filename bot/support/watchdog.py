"""Make sure that no renderer or download outlives the bot, however the bot ends."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from bot.support.errors import MachineFault

# Each line lists the process groups that are running. The input ends when the bot does, even by SIGKILL.
_SCRIPT = 'while read -r line; do groups=$line; done; for each in $groups; do kill -9 "-$each"; done'
# The bot may end before it has told the watchdog of a new process. So the program starts only on a line of input.
_WHEN_WATCHED = 'read -r line && exec "$@"'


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


_watchdog = Watchdog()


@contextlib.contextmanager
def watched(
    command: Sequence[str], directory: Path, environment: Mapping[str, str], *, ulimits: Sequence[str], output: int
) -> Iterator[subprocess.Popen[bytes]]:
    """A program in a session of its own. It is killed with its children if the block raises or the bot ends.

    Each of `ulimits` is the arguments of one `ulimit`. Its input is an unbuffered pipe.
    """
    script = "".join(f"ulimit {each}; " for each in ulimits) + _WHEN_WATCHED
    with subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", *command],
        bufsize=0,
        cwd=directory,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        start_new_session=True,
    ) as process:
        assert process.stdin
        try:
            with _watchdog.watching(process.pid):
                with contextlib.suppress(BrokenPipeError):  # it was killed, which its exit status will tell
                    process.stdin.write(b"\n")
                yield process
        except BaseException:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
            raise


def stop_all() -> None:
    """Kill the watched programs and refuse new ones, so that the threads which wait for them end."""
    _watchdog.fire()
