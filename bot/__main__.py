"""The `placement-bot` program."""

import atexit
import contextlib
import gc
import os
import signal
import sys

from bot.cli import main


class _Stopped(KeyboardInterrupt):
    """Once a plain KeyboardInterrupt has left an `exec`, Python ends by SIGINT, even if it is caught."""


def run() -> int:
    """Tune the interpreter for a short run that feeds subprocesses, and then run the command."""
    if sys.argv[1:2] == ["serve"]:
        return main()
    # A review makes many small objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(500_000)
    # A thread that feeds Helm needs the interpreter for moments only, and would wait 5 ms for each by default.
    sys.setswitchinterval(0.001)
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        from bot.support.process import stop_all

        received.append(number)
        stop_all()
        raise _Stopped  # so that scratch folders are removed

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    code = main()
    # Taking the interpreter apart object by object would only cost time.
    atexit._run_exitfuncs()
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(128 + received[0] if received else code)


if __name__ == "__main__":
    sys.exit(run())
