"""Run reviews in a process of their own.

That process has no forge credentials, cannot delay a webhook, can be stopped, and frees its memory when it ends.
"""

import asyncio
import contextlib
import logging
import pickle
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from bot.publish.git import kill_group
from bot.server.child import use_scratch
from bot.support import limits
from bot.support.environment import without_secrets
from bot.support.errors import MachineFault, UserError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class ForkServer:
    """The process of child.py that workers are forked from. It is started again if it has ended."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._requests: socket.socket | None = None

    def start(self) -> socket.socket:
        if self._requests is None or self._process is None or self._process.poll() is not None:
            self.stop()
            self._requests, theirs = socket.socketpair()
            with theirs:
                command = [sys.executable, "-P", "-m", "bot.server.child"]
                self._process = subprocess.Popen(
                    command, env=without_secrets(), stdin=theirs.fileno(), start_new_session=True
                )
        return self._requests

    def stop(self) -> None:
        if self._requests and self._process:
            self._requests.close()
            self._process.kill()
            self._process.wait()

    def fork(self) -> tuple[socket.socket, socket.socket]:
        """The sockets of a new worker: one for calls, and one with its output."""
        (calls, their_calls), (output, their_output) = socket.socketpair(), socket.socketpair()
        with their_calls, their_output:
            socket.send_fds(self.start(), [b"."], [their_calls.fileno(), their_output.fileno()])
        return calls, output


FORK_SERVER = ForkServer()


class Worker:
    def __init__(self, answers: asyncio.StreamReader, calls: asyncio.StreamWriter) -> None:
        self._answers, self._calls = answers, calls
        self.pid = 0

    @property
    def has_ended(self) -> bool:
        return self._answers.at_eof() or self._calls.is_closing()

    async def call(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        try:
            async with asyncio.timeout(limits.REVIEW_SECONDS):
                self._calls.write(pickle.dumps((function, arguments)))
                answer = await self._answers.readexactly(int.from_bytes(await self._answers.readexactly(8)))
        except TimeoutError:
            self.stop()
            raise UserError(f"it takes longer than the limit of {limits.REVIEW_SECONDS} seconds") from None
        except (asyncio.IncompleteReadError, ConnectionError):
            raise MachineFault("its process ended without an answer") from None
        result: Result
        result, error = pickle.loads(answer)
        if error:
            raise error
        return result

    def stop(self) -> None:
        # It ends itself once the socket is closed, but not in the middle of a call that holds the interpreter.
        if self.pid and not self.has_ended:
            kill_group(self.pid)
        self._calls.close()


@contextlib.asynccontextmanager
async def started(scratch: Path) -> AsyncIterator[Worker]:
    calls, output = FORK_SERVER.fork()
    worker = Worker(*await asyncio.open_unix_connection(sock=calls))
    logging_it = asyncio.create_task(_log(output))
    try:
        worker.pid = await worker.call(use_scratch, str(scratch))
        yield worker
    finally:
        worker.stop()
        logging_it.cancel()


async def _log(output: socket.socket) -> None:
    with output:
        output.setblocking(False)
        while text := await asyncio.get_running_loop().sock_recv(output, 1 << 16):
            log.warning("%s", text.decode(errors="replace").strip())
