"""The processes in which reviews run.

One process imports all that a review may use, and then only forks. It gets none of the server's secrets and never sees
a repository, so each fork begins with neither. A fork answers the server's pickled calls. All end with the server.
"""

import gc
import os
import pickle
import pkgutil
import resource
import signal
import socket
import sys
import tempfile
import threading
import traceback
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any, NoReturn

import bot
from bot.placement.read.operator_table import operator_table
from bot.support import limits, process, records
from bot.support.errors import MachineFault, UserError

# Few reviews download anything, and the HTTP client would take a fifth of this process's memory.
_NOT_WARMED = {"__main__", "api", "cli", "downloads", "forges", "publish", "report", "server"}
_HTTP_CLIENTS = {"bot.support.conda", "bot.clusters.live", "bot.clusters.nomad.live"}  # the same goes for these


def main() -> None:
    """Fork for each pair of descriptors that arrives on standard input: a socket for calls, and a pipe for the log."""
    _warm_up()
    requests = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps the forks
    while descriptors := socket.recv_fds(requests, 1, 2)[1]:
        if os.fork() == 0:
            try:
                requests.close()
                _serve(*descriptors)
            finally:
                os._exit(1)
        for each in descriptors:
            os.close(each)


def use_scratch(directory: str) -> int:
    """The server's first call: keep temporary files there. Returns the process's id."""
    os.environ["TMPDIR"] = tempfile.tempdir = directory
    return os.getpid()


def _warm_up() -> None:
    for package in pkgutil.iter_modules(bot.__path__):
        if package.name not in _NOT_WARMED:
            module = import_module(f"bot.{package.name}")
            for each in pkgutil.walk_packages(getattr(module, "__path__", ()), f"{module.__name__}."):
                if each.name not in _HTTP_CLIENTS:
                    import_module(each.name)
    # Each of these is worked out once in a process.
    process.bubblewrap()
    records.version()
    operator_table()
    gc.freeze()  # a fork's collector would otherwise copy every page that it visits


def _serve(connection: int, log: int) -> NoReturn:
    os.setsid()
    gc.set_threshold(100_000)  # a review makes many small objects and few cycles
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.set_inheritable(connection, False)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.close(log)
    # Renderers inherit this, so even one that outlives a killed review comes to an end.
    resource.setrlimit(resource.RLIMIT_CPU, (2 * limits.REVIEW_SECONDS,) * 2)
    if sys.platform == "linux":  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_DATA, (limits.REVIEW_DATA_BYTES,) * 2)
    server, calls = socket.socket(fileno=connection), SimpleQueue[Any]()
    threading.Thread(target=_listen, args=(server.makefile("rb"), calls), daemon=True).start()
    while True:
        answer = _answer(*calls.get())
        server.sendall(len(answer).to_bytes(8) + answer)


def _answer(function: Any, arguments: tuple[Any, ...]) -> bytes:
    """The pickled result and error of a call."""
    try:
        return pickle.dumps((function(*arguments), None))
    except UserError as error:
        return pickle.dumps((None, error))
    except MemoryError:
        limit = f"the limit of {limits.REVIEW_DATA_BYTES // limits.MIB} MiB of memory"
        return pickle.dumps((None, UserError(f"it needs more than {limit}")))
    except OSError as error:
        return pickle.dumps((None, MachineFault(str(error))))
    except Exception:
        return pickle.dumps((None, RuntimeError(traceback.format_exc())))


def _listen(server: IO[bytes], calls: SimpleQueue[Any]) -> None:
    try:
        while True:
            calls.put(pickle.load(server))
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
