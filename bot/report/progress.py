"""One line on a terminal that says that a long run is alive, and how far it is."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from bot.report.text import clipped, printable

_ERASE = "\r\x1b[K"
_TICK = 0.2


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def progress(stream: TextIO, delay: float = 1.5) -> Iterator[Callable[[int, int, str], None]]:
    """Gives a callback for `Options.progress`. The line shows after `delay` seconds, and is erased with the block.

    A thread draws it, since one source can take most of a run.
    """
    start, ended, state = time.monotonic(), threading.Event(), ""

    def advance(done: int, total: int, latest: str) -> None:
        nonlocal state
        state = f", {done} of {total} sources done: {latest}"

    def draw() -> None:
        if ended.wait(delay):
            return
        while not ended.is_set():
            width = os.get_terminal_size(stream.fileno()).columns or 80
            line = printable(f"Working for {time.monotonic() - start:.0f} s{state}")
            # The cursor goes back, so that a message from elsewhere overwrites the line.
            print(f"{_ERASE}{clipped(line, width - 1)}", end="\r", file=stream, flush=True)
            ended.wait(_TICK)
        print(_ERASE, end="", file=stream, flush=True)

    if not is_terminal(stream):
        yield advance
        return
    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield advance
    finally:
        ended.set()
        thread.join()
