"""Queue the work that the bot missed. Forges do not resend a delivery that failed."""

import logging
import time

from bot.forges.base import Forge, ForgeClient, PullRequest, Refused, Repo
from bot.forges.jobs import Job, command_text
from bot.server.commands.answer import commands_in
from bot.server.queue import Queue
from bot.server.store import Store
from bot.support import limits

log = logging.getLogger(__name__)

_DELIVERY_SECONDS = 60  # a younger comment may still arrive by webhook, with proof of its author's rights
_CLOCK_MARGIN_SECONDS = 600


class CatchUp:
    def __init__(self, client: ForgeClient, store: Store, queue: Queue, interval: int) -> None:
        self._client, self._store, self._queue, self._interval = client, store, queue, interval
        self._started, self._since = time.time(), time.time() - limits.JOB_HISTORY_DAYS * 86_400

    async def run(self) -> None:
        until, queued = max(self._started, time.time() - _DELIVERY_SECONDS), 0
        async for repo in self._client.repositories(with_pulls=True):
            forge = self._client.open(repo)
            try:
                pulls = await forge.open_pulls()
                tips = {branch: await forge.tip_of(branch) for branch in {each.base_branch for each in pulls}}
                for pull in pulls:
                    jobs = await self._review(repo, pull, tips[pull.base_branch] or pull.base)
                    jobs += await self._commands(forge, repo, pull, until)
                    for job in jobs:
                        await self._queue.add(job)
                    queued += len(jobs)
            except Refused as refusal:  # one repository must not hide the others
                log.warning("cannot catch up on %s: %s", repo.name, refusal)
        self._since = until - _CLOCK_MARGIN_SECONDS
        log.log(logging.INFO if queued else logging.DEBUG, "caught up: %d jobs queued", queued)

    async def _review(self, repo: Repo, pull: PullRequest, tip: str) -> list[Job]:
        """A job for the pull request, if its head or its base has moved since the bot dealt with it."""
        state = await self._store.pull(repo, pull.number)
        await self._store.update_pull(repo, pull.number)
        is_known = (state.head, state.base_branch, state.base) == (pull.head, pull.base_branch, pull.base)
        is_behind = state.inputs and state.tip != tip
        if (is_known and not is_behind and not state.pending) or await self._queue.will_review(repo, pull.number):
            return []
        now = int(time.time())
        # Replicas that look in the same interval arrive at the same id.
        delivery = f"catch-up-{pull.head[:12]}-{tip[:7]}-{now // self._interval}"
        return [Job("pull", repo, delivery, now, number=pull.number)]

    async def _commands(self, forge: Forge, repo: Repo, pull: PullRequest, until: float) -> list[Job]:
        """A job for each comment with commands that the bot has not read."""
        jobs = []
        for each in await forge.comments(pull.number) if pull.updated >= self._since else ():
            body = command_text(each.body) if self._since <= each.created <= until and not each.by_bot else ""
            if body and await commands_in(body, forge) and await self._is_missed(repo, each.id):
                job = Job("comment", repo, f"catch-up-{each.id}", each.created, number=pull.number, comment=each.id)
                jobs.append(job._replace(login=each.author, body=body, thread=each.thread, missed=True))
        return sorted(jobs, key=lambda job: job.received)

    async def _is_missed(self, repo: Repo, comment: int) -> bool:
        return not (await self._queue.will_answer(repo, comment) or await self._store.has_read(repo, comment))
