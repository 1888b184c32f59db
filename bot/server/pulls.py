"""Review a pull request. Every job reads its head anew, so several quick pushes get one review."""

import asyncio
import hashlib
import logging
import re

from bot.forges.base import ForgeDown, PullRequest, State
from bot.model.review import Review
from bot.publish import statuses
from bot.publish.comments import despite_refusal, publish_failure, publish_review
from bot.review import audit, review
from bot.server import metrics
from bot.server.acknowledgements import with_acknowledgements
from bot.server.store import PullState
from bot.server.workspace import Checkout, Workspace, policy

log = logging.getLogger(__name__)

# From this attempt on, the status no longer says "pending" while git fails and the API works.
_PATIENCE = 4


class Pull:
    """An open pull request of a repository that has opted in."""

    def __init__(self, space: Workspace, pull: PullRequest, state: PullState, config: bytes | None, asks: bool) -> None:
        self.space, self.pull, self._state = space, pull, state
        self.held = asks and pull.from_fork and not state.allowed_by
        self._welcome = config is None
        self._digest = hashlib.sha256(pull.base.encode() + (config or b"")).hexdigest()[:16]
        self._checkout: Checkout | None = None
        self._review: Review | None = None

    @property
    def is_settled(self) -> bool:
        state, pull = self._state, self.pull
        return (state.head, state.base_branch, state.inputs) == (pull.head, pull.base_branch, self._inputs)

    @property
    def _inputs(self) -> str:
        return "held" if self.held else self._digest

    async def allow(self, login: str) -> None:
        await self._note(allowed_by=login)
        self.held = False

    async def _note(self, **fields: str) -> None:
        await self.space.store.update_pull(self.space.job.repo, self.pull.number, **fields)
        self._state = self._state._replace(**fields)

    async def checkout(self) -> tuple[Checkout, str]:
        """The fetched pull request, and the tip of its base branch."""
        pull = self.pull
        if self._checkout is None:
            branch = f"refs/heads/{pull.base_branch}"
            self._checkout = await self.space.check_out(pull.repo, branch, pull.head, pull.head_repo)
        assert self._checkout.base
        return self._checkout, self._checkout.base

    async def audit(self, *, fresh: bool = False) -> Review:
        """Every finding at head. It fails no check, since most of them were there before the pull request."""
        (worker, path, _, options), base = await self.checkout()
        options = options._replace(cache_dir=None) if fresh else options
        found = await worker.call(audit, path, self.pull.head, options, base)
        return found._replace(fail_on=None, fail_unchecked=False)

    async def review(self, *, fresh: bool = False) -> Review:
        if self._review is None or fresh:
            (worker, path, _, options), base = await self.checkout()
            options = options._replace(cache_dir=None) if fresh else options
            reviewing = (
                self.audit(fresh=fresh) if self._welcome else worker.call(review, path, base, self.pull.head, options)
            )
            self._review = await reviewing
        acknowledgements = await self.space.store.acknowledgements(self.space.job.repo, self.pull.number)
        return with_acknowledgements(self._review, acknowledgements)

    async def settle(self, *, fresh: bool = False) -> None:
        """Review and publish. It ends in a status other than "reviewing", unless it raises ForgeDown."""
        forge, pull, inputs = self.space.forge, self.pull, self._inputs
        if self.held:
            status = await statuses.set_on(forge, pull, statuses.plain(State.HELD, "held"))
        else:
            await self.space.warm_up()
            if self._review is None and self._state.pending != pull.head:
                await self._note(pending=pull.head, inputs="")
                await statuses.set_on(forge, pull, statuses.plain(State.PENDING, "pending"))
            try:
                result = await self.review(fresh=fresh)
                status = await publish_review(
                    forge, pull, result, (await self.checkout())[0].path, welcome=self._welcome
                )
            except ForgeDown as outage:
                if self.space.job.attempt == _PATIENCE:
                    await statuses.set_on(forge, pull, statuses.of_failure(outage))
                raise
            except Exception as error:
                status, inputs = await publish_failure(forge, pull, error), ""
        await self._note(head=pull.head, base_branch=pull.base_branch, inputs=inputs, pending="")
        metrics.REVIEWS.labels(status.state).inc()
        log.info("%s at %s: %s", status.state, pull.head[:12], status.line)


async def open_pull(space: Workspace) -> Pull | None:
    """The job's pull request, or None if it is closed or the repository has not opted in."""
    job, forge, store = space.job, space.forge, space.store
    pull, state = await forge.pull(job.number), await store.pull(job.repo, job.number)
    if pull.repo.id != job.repo.id:
        log.warning("another repository has that name now")
        return None
    base = await space.config_text(pull.base_branch) if pull.open else None
    config = await space.config_text(pull.head) if pull.open and base is None else base
    if state.pending and (config is None or state.pending != pull.head):
        with despite_refusal("the status of an earlier head"):  # a force-push may have taken the commit away
            await forge.set_status(state.pending, statuses.plain(State.NEUTRAL, "overtaken"))
        await store.update_pull(job.repo, job.number, pending="")
        state = state._replace(pending="")
    if config is None:
        if pull.open:
            await store.update_pull(job.repo, job.number, head=pull.head, base_branch=pull.base_branch, inputs="")
        return None
    return Pull(space, pull, state, base, pull.from_fork and await asyncio.to_thread(_asks, base or b""))


async def review_pull(space: Workspace) -> None:
    pull = await open_pull(space)
    if pull and (space.job.fresh or not pull.is_settled):
        await pull.settle(fresh=space.job.fresh)


def _asks(text: bytes) -> bool:
    """Whether the config says `forks: ask`, even if a typo elsewhere has broken it."""
    config = policy(text)
    return config.forks == "ask" if config else bool(re.search(rb"forks\W+ask", text))
