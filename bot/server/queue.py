"""Durable jobs, on DBOS. Each repository's jobs run one at a time, in order, and so occupy one worker at most."""

import asyncio
import logging
import random
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID

from bot.forges.base import ForgeDown, Refused, Repo
from bot.forges.jobs import Job, id_prefix, restored
from bot.server import logs, metrics
from bot.server.settings import Settings
from bot.support import limits
from bot.support.errors import MachineFault

log = logging.getLogger(__name__)

_QUEUE = "jobs"
_UNFINISHED = ["ENQUEUED", "DELAYED", "PENDING"]
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_LONGEST_PAUSE = 300
_GRACE_SECONDS = 10


class Queue:
    def __init__(self, settings: Settings, replica: str, work: Callable[[Job], Coroutine[Any, Any, None]]) -> None:
        self._settings, self._replica, self._work = settings, replica, work
        self._running: set[asyncio.Task[None]] = set()
        self._stopping = False

        # Stored jobs refer to these two names and to their order.
        @DBOS.step(name="work")
        async def step(fields: dict[str, Any]) -> float | None:
            return await self._attempt(restored(fields))

        @DBOS.workflow(name="job", max_recovery_attempts=10)
        async def workflow(fields: dict[str, Any]) -> None:
            if task := asyncio.current_task():
                task.add_done_callback(lambda _: self._wake())
            if (pause := await step(fields)) is not None:
                job = restored(fields)
                await self.add(job._replace(attempt=job.attempt + 1), pause)

        self._workflow = workflow

    async def start(self) -> None:
        config: DBOSConfig = {
            "name": "placement-bot",
            "system_database_url": self._settings.database_url,
            # By default this is a hash of the code, and an upgrade would strand every stored job.
            "application_version": "1",
            "executor_id": self._replica,
            "enable_otlp": False,
            "sys_db_pool_size": 5,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
        }
        DBOS(config=config)
        DBOS.launch()
        await DBOS.register_queue_async(
            _QUEUE, partition_concurrency=1, worker_concurrency=self._settings.workers, polling_interval_sec=0.25
        )

    async def add(self, job: Job, pause: float | None = None) -> None:
        with SetWorkflowID(job.id), SetEnqueueOptions(queue_partition_key=job.repo.key, delay_seconds=pause):
            await DBOS.enqueue_workflow_async(_QUEUE, self._workflow, job.stored())
        self._wake()

    async def stop(self) -> None:
        """Let running jobs finish for a while. The rest stay in the database, for the next start or another replica."""
        self._stopping = True
        # A thread of its own: DBOS needs the event loop while it stops, and ends that loop's threads.
        with ThreadPoolExecutor(1) as thread:
            stopped = asyncio.wrap_future(
                thread.submit(DBOS.destroy, workflow_completion_timeout_sec=_GRACE_SECONDS + 2)
            )
            await asyncio.wait([stopped], timeout=_GRACE_SECONDS)
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
            await stopped

    async def unfinished(self) -> list[tuple[str | None, bool]]:
        """Each unfinished job's replica, and whether it has started."""
        jobs = await DBOS.list_workflows_async(status=_UNFINISHED, load_input=False, load_output=False)
        return [(each.executor_id, each.status == "PENDING") for each in jobs]

    async def will_review(self, repo: Repo, number: int) -> bool:
        return await self._has_unfinished(id_prefix(repo, "pull", number))

    async def will_answer(self, repo: Repo, comment: int) -> bool:
        return await self._has_unfinished(id_prefix(repo, "comment", comment))

    async def will_watch(self, repo: Repo) -> bool:
        return await self._has_unfinished(id_prefix(repo, "watch", 0))

    async def take_over(self, replicas: list[str]) -> int:
        return len(await DBOS.recover_workflows_async(replicas))

    async def forget_old_jobs(self) -> None:
        cutoff = (datetime.now(UTC) - timedelta(days=limits.JOB_HISTORY_DAYS)).isoformat()
        choices: list[dict[str, Any]] = [{"end_time": cutoff}, {"sort_desc": True, "offset": limits.JOB_HISTORY_ROWS}]
        for choice in choices:
            while old := await DBOS.list_workflows_async(
                status=_FINISHED, limit=500, load_input=False, load_output=False, **choice
            ):
                await DBOS.delete_workflows_async([each.workflow_id for each in old])

    async def _has_unfinished(self, prefix: str) -> bool:
        return bool(await DBOS.list_workflows_async(status=_UNFINISHED, workflow_id_prefix=prefix, limit=1))

    def _wake(self) -> None:
        if not self._stopping:
            DBOS.wake_queue(_QUEUE)

    async def _attempt(self, job: Job) -> float | None:
        """Run a job once. Returns the seconds until its next attempt, or None if there is to be none."""
        result, pause = "done", None
        with logs.context(delivery=job.delivery, repository=job.repo.name, pull=job.number, job=job.kind):
            try:
                with metrics.JOB_SECONDS.labels(job.kind).time():
                    await self._until_stopped(job)
            except (ForgeDown, MachineFault) as error:
                is_outage = isinstance(error, ForgeDown)
                if time.time() - job.received < limits.RETRY_HOURS * 3600 if is_outage else job.may_retry_fault:
                    backoff = min(2**job.attempt, _LONGEST_PAUSE) * random.uniform(1, 1.25)
                    result, pause = "retried", max(getattr(error, "retry_after", 0), backoff)
                    log.warning("%s; trying again in %.0f seconds", error, pause)
                else:
                    result = "failed"
                    log.error("%s; giving up after %d attempts", error, job.attempt + 1)
            except Exception as error:
                result = "failed"
                log.error("the job failed: %s", error, exc_info=not isinstance(error, Refused))
            if pause is None:
                log.info("finished %s", job.id)
        metrics.JOBS.labels(job.kind, result).inc()
        return pause

    async def _until_stopped(self, job: Job) -> None:
        task = asyncio.create_task(self._work(job))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        await asyncio.wait([task])
        if task.cancelled():
            await asyncio.Future()  # whatever this returned or raised would be recorded as the job's end
        task.result()
