"""Run a renderer on untrusted input: no inherited environment, with caps on time, memory and output."""

import os
import re
import select
import selectors
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from bot.support import limits
from bot.support.errors import MachineFault
from bot.support.parallel import CORES
from bot.support.watchdog import watched

ENVIRONMENT = {
    "PATH": os.defpath,
    "HOME": "/nonexistent",
    "KUBECONFIG": os.devnull,
    # Short runs are faster when Go collects garbage only near the limit.
    "GOGC": "off",
    "GOMEMLIMIT": "256MiB",
    # Helm embeds kubectl, which parses its help texts at each start, though Helm shows none. That is a third of a small
    # render, and the French ones are the fewest. With this encoding, no other program takes it for a language.
    "LANG": "fr_FR.none",
    # Threads and their malloc arenas reserve address space, which is capped.
    "GOMAXPROCS": "1",
    "MALLOC_ARENA_MAX": "1",
}
# A data limit alone lets one huge allocation through, so the address space is capped too. macOS enforces neither.
_CAPS = (f"-d {limits.RENDER_DATA_BYTES // 1024}", f"-v {limits.RENDER_ADDRESS_BYTES // 1024}")
_FINDING_JAIL = threading.Lock()  # else the first two renders would each try it
_SLOTS = threading.Semaphore(CORES)
_LOADERS = ("/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1")  # a Go program may name one, and no library
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64")
_KILLED = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGBUS, signal.SIGXFSZ)
# Helm's answer to SIGTERM, Go's to other signals and to a lack of threads, and a sandbox that did not start.
_NOT_THE_INPUT = re.compile(r"Error: context canceled|SIG[A-Z]+: |runtime/cgo: |runtime: failed to create|bwrap: ")


class LimitExceeded(Exception):
    """The program was stopped. The message names the limit."""


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str


def run_confined(
    program: Path,
    arguments: Sequence[str],
    directory: Path,
    stdin: bytes = b"",
    *,
    variables: Mapping[str, str] | None = None,
    alone_with: Sequence[Path] | None = None,
    finds_itself: bool = False,
) -> Finished:
    """Run `program` in `directory`. Where bubblewrap works, it has no network and sees only that directory.

    `variables` are set inside the jail. With `alone_with`, the jail holds those programs and no shell or library.
    A program that `finds_itself` gets `/proc/self/exe`, and nothing else of `/proc`.
    """
    jail = _jail(program, directory, variables or {}, alone_with)
    link = ["--symlink", str(program), "/proc/self/exe"] if jail and finds_itself else []
    command = [*jail, *link, str(program), *arguments]
    caps = _CAPS if sys.platform == "linux" else ()
    with _SLOTS, watched(command, directory, ENVIRONMENT, ulimits=caps, output=subprocess.PIPE) as process:
        assert process.stdin and process.stdout and process.stderr
        stdout, stderr = _exchange(stdin, process.stdin, process.stdout, process.stderr)
    if process.returncode and ("runtime: " in stderr or "fatal error: " in stderr) and "memory" in stderr[:2000]:
        raise LimitExceeded(f"it needs more than the limit of {limits.RENDER_DATA_BYTES // limits.MIB} MiB of memory")
    # A shell or bubblewrap in between reports a signal as 128 and its number.
    if (number := max(-process.returncode, process.returncode - 128)) in _KILLED:
        raise MachineFault(f"{program.name} was killed by {signal.Signals(number).name}")
    if process.returncode in (126, 127) or (process.returncode and _NOT_THE_INPUT.match(stderr)):
        raise MachineFault(f"{program.name} could not run: {stderr.strip().partition(chr(10))[0]}")
    return Finished(process.returncode, stdout, stderr)


def _exchange(stdin: bytes, inlet: IO[bytes], *outlets: IO[bytes]) -> list[str]:
    """Feed the program, and read all that it prints. `Popen.communicate` has no cap on that."""
    deadline = time.monotonic() + limits.RENDER_SECONDS
    unsent = memoryview(stdin)
    received = {pipe.fileno(): bytearray() for pipe in outlets}
    with selectors.DefaultSelector() as selector:
        selector.register(inlet, selectors.EVENT_WRITE)
        for descriptor in received:
            selector.register(descriptor, selectors.EVENT_READ)
        while selector.get_map():
            left = deadline - time.monotonic()
            if left <= 0:
                raise LimitExceeded(f"it takes longer than the limit of {limits.RENDER_SECONDS} seconds")
            for key, _ in selector.select(left):
                if key.fileobj is inlet:
                    if not (unsent := _feed(key.fd, unsent)):
                        selector.unregister(inlet)
                        inlet.close()
                elif chunk := os.read(key.fd, 1 << 16):
                    received[key.fd] += chunk
                else:
                    selector.unregister(key.fd)
            if sum(map(len, received.values())) > limits.RENDER_OUTPUT_BYTES:
                raise LimitExceeded(f"it prints more than the limit of {limits.RENDER_OUTPUT_BYTES // limits.MIB} MiB")
    return [data.decode(errors="replace") for data in received.values()]


def _feed(pipe: int, unsent: memoryview) -> memoryview:
    """Write as much as cannot block, and return the rest. Nothing is left for a program that has stopped reading."""
    try:
        return unsent[os.write(pipe, unsent[: select.PIPE_BUF]) :]
    except BrokenPipeError:
        return unsent[:0]


def _jail(program: Path, directory: Path, variables: Mapping[str, str], alone_with: Sequence[Path] | None) -> list[str]:
    with _FINDING_JAIL:
        base = bubblewrap()
    if not base:
        return []
    # A conda build loads its libraries from the `lib` beside its `bin`.
    libraries = str(program.resolve().parent.parent / "lib")
    return [
        *base,
        *(_mounts([*_SYSTEM, libraries]) if alone_with is None else _mounts([*_LOADERS, *alone_with])),
        *_mounts([program, directory]),
        *(word for name, value in variables.items() for word in ("--setenv", name, value)),
        *("--chdir", str(directory)),
    ]


def _mounts(paths: Sequence[str | Path]) -> list[str]:
    return [word for path in paths for word in ("--ro-bind-try", str(path), str(path))]


@cache
def bubblewrap() -> tuple[str, ...]:
    """The start of a jailed command line, or nothing where bubblewrap is missing, refused or turned off."""
    program = shutil.which("bwrap")
    if program and os.environ.get("PLACEMENT_SANDBOX") != "off":
        command = (program, "--unshare-all", "--die-with-parent", "--dev", "/dev", "--tmpfs", "/tmp")
        trial = [*command, *_mounts(_SYSTEM), "/bin/sh", "-c", ":"]
        if subprocess.run(trial, capture_output=True, check=False).returncode == 0:
            return command
    return ()
