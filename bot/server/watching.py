"""Audit each watched repository's default branch, after a push to it and at intervals."""

import json
import logging
import time

from bot.config import NAME
from bot.forges.base import Forge, ForgeClient, ForgeDown, Refused, Repo
from bot.forges.jobs import Job
from bot.publish.watch import Memory, end_watch, keep_issue
from bot.review import watch_round
from bot.server.queue import Queue
from bot.server.store import Store
from bot.server.workspace import Workspace
from bot.support import limits
from bot.support.errors import MachineFault, UserError

log = logging.getLogger(__name__)


async def queue_rounds(client: ForgeClient, store: Store, queue: Queue, interval: int) -> None:
    async for repo in client.repositories(with_pulls=False):
        forge, now = client.open(repo), int(time.time())
        try:
            if await _may_be_watched(forge, store, repo, None) and not await queue.will_watch(repo):
                # Replicas that look in the same interval arrive at the same id.
                await queue.add(Job("watch", repo, f"round-{now // interval}", now))
        except Refused as refusal:  # one repository must not hide the others
            log.warning("cannot look at %s: %s", repo.name, refusal)


async def watch(space: Workspace) -> None:
    """One round. A round that cannot run leaves the issue as it is."""
    try:
        await _watch(space)
    except (ForgeDown, MachineFault):
        raise
    except Refused as refusal:
        if refusal.status == 401:
            raise
        space.forge.forget_token()
        log.warning("cannot keep the watch's issue: %s. The bot must be allowed to write issues", refusal)
    except UserError as error:
        log.warning("cannot watch the default branch: %s", error)


async def _watch(space: Workspace) -> None:
    forge, store, job = space.forge, space.store, space.job
    repo = await forge.details()
    tip = await forge.tip_of(repo.default_branch) if repo.id == job.repo.id else None
    # Of several pushes that wait, the last one does for all.
    if tip is None or job.after not in ("", tip) or not await _may_be_watched(forge, store, job.repo, tip):
        return
    last = await store.last_round(job.repo)
    if not (await space.has_config(tip) and (await space.policy(repo, tip)).watch):
        if last:
            await end_watch(forge)
            await store.set_last_round(job.repo, None)
        return
    worker, path, _, options = await space.check_out(repo, None, tip)
    seen = await worker.call(watch_round, path, tip, options)
    reboot = min(space.watch_seconds / 2, limits.REBOOT_SECONDS)
    memory, _ = await keep_issue(forge, repo, seen, Memory.restored(last), int(time.time()), reboot)
    await store.set_last_round(job.repo, json.dumps(memory))


async def _may_be_watched(forge: Forge, store: Store, repo: Repo, commit: str | None) -> bool:
    """Whether it was watched, or its config has the word. That spares a clone of each repository that is not."""
    return bool(await store.last_round(repo)) or b"watch" in (await forge.read_file(NAME, commit) or b"")
