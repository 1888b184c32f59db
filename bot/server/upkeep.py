"""The server's periodic chores: catching up, the watch's rounds, taking over dead replicas' jobs, and tidying."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from functools import partial
from typing import Any

from bot.forges.base import ForgeDown, ForgeError
from bot.server import metrics
from bot.server.catching_up import CatchUp
from bot.server.queue import Queue
from bot.server.settings import Settings
from bot.server.store import Store
from bot.server.watching import queue_rounds
from bot.server.workspace import Services

log = logging.getLogger(__name__)

_AFTER_FAILURE_SECONDS = 30


def chores(settings: Settings, replica: str, services: Services, queue: Queue) -> Iterator[Coroutine[Any, Any, None]]:
    """Each chore, as a coroutine that repeats it for ever."""
    store, interval = services.store, settings.catch_up_seconds
    yield _every(settings.takeover_seconds / 6, "watching jobs", partial(_watch_jobs, settings, replica, store, queue))
    yield _every(600, "tidying", partial(_tidy, services, queue))
    for name, client in services.clients.items():
        yield _every(interval, f"catching up on {name}", CatchUp(client, store, queue, interval).run)
        rounds = partial(queue_rounds, client, store, queue, settings.watch_seconds)
        yield _every(settings.watch_seconds, f"finding watched repositories on {name}", rounds)


async def _every(seconds: float, name: str, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        pause = min(seconds, _AFTER_FAILURE_SECONDS)
        try:
            await chore()
            pause = seconds
        except ForgeError as error:
            log.warning("%s failed: %s", name, error)
            pause = max(pause, error.retry_after if isinstance(error, ForgeDown) else 0)
        except Exception:
            log.exception("%s failed", name)
        await asyncio.sleep(pause)


async def _watch_jobs(settings: Settings, replica: str, store: Store, queue: Queue) -> None:
    if settings.has_replicas:
        await store.heartbeat(replica)
    # Jobs first: a replica sends a heartbeat before it takes one, so one that has just joined is not taken for dead.
    jobs = await queue.unfinished()
    metrics.WAITING.set(len(jobs))
    if settings.has_replicas:
        busy = {owner for owner, has_started in jobs if owner and has_started}
        if dead := sorted(busy - await store.live_replicas(settings.takeover_seconds) - {replica}):
            count = await queue.take_over(dead)
            metrics.TAKEOVERS.inc(count)
            log.warning("took over %d jobs from %s", count, ", ".join(dead))


async def _tidy(services: Services, queue: Queue) -> None:
    await queue.forget_old_jobs()
    await services.store.forget_old_rows()
    await asyncio.to_thread(services.clones.evict)
