"""Run reviews in a process of their own.

That process has no forge credentials, cannot delay a webhook, can be stopped, and frees its memory when it ends.
"""

import asyncio
import contextlib
import logging
import pickle
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from bot.publish.git import kill_group
from bot.support import limits
from bot.support.environment import without_secrets
from bot.support.errors import MachineFault, UserError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    @property
    def has_ended(self) -> bool:
        return self._process.returncode is not None

    async def call(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        calls, answers = self._process.stdin, self._process.stdout
        assert calls and answers
        try:
            async with asyncio.timeout(limits.REVIEW_SECONDS):
                calls.write(pickle.dumps((function, arguments)))
                answer = await answers.readexactly(int.from_bytes(await answers.readexactly(8)))
        except TimeoutError:
            await kill_group(self._process)
            raise UserError(f"it takes longer than the limit of {limits.REVIEW_SECONDS} seconds") from None
        except asyncio.IncompleteReadError:
            raise MachineFault(f"its process ended with {await self._process.wait()}") from None
        result: Result
        result, error = pickle.loads(answer)
        if error:
            raise error
        return result


@contextlib.asynccontextmanager
async def started(scratch: Path) -> AsyncIterator[Worker]:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "bot.server.child"),
        env=without_secrets() | {"TMPDIR": str(scratch)},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    assert process.stderr
    logging_it = asyncio.create_task(_log(process.stderr))
    try:
        yield Worker(process)
    finally:
        await kill_group(process)
        logging_it.cancel()


async def _log(output: asyncio.StreamReader) -> None:
    while text := await output.read(1 << 16):
        log.warning("%s", text.decode(errors="replace").strip())
