"""The `placement-bot` program."""

import contextlib
import gc
import signal
import sys
from collections.abc import Iterator
from typing import NoReturn

from bot.cli import main
from bot.support.watchdog import stop_all


class _Stopped(KeyboardInterrupt):
    """Once a plain KeyboardInterrupt has left an `exec`, Python ends by SIGINT, even if it is caught."""


def run() -> NoReturn:
    """Run the command, and exit with its code or that of the signal which stopped it."""
    if sys.argv[1:2] == ["serve"]:
        sys.exit(main())
    # A review makes many small objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(500_000)
    received: list[int] = []
    with contextlib.suppress(_Stopped), _stopping_on_signals(received):
        code = main()
    sys.exit(128 + received[0] if received else code)


@contextlib.contextmanager
def _stopping_on_signals(received: list[int]) -> Iterator[None]:
    """In the block, a signal is noted, kills the renderers and raises `_Stopped`. Later ones are ignored."""

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        stop_all()
        raise _Stopped  # so that scratch folders are removed

    def on_swallowed(swallowed: "sys.UnraisableHookArgs") -> None:
        # No exception can leave a finalizer, and each import runs one. So the interruption comes again a moment later.
        if swallowed.exc_type is _Stopped:
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        else:
            sys.__unraisablehook__(swallowed)

    sys.unraisablehook = on_swallowed
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)
    try:
        for number in numbers:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)


if __name__ == "__main__":
    run()
