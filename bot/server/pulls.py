"""One open pull request: its review, its comments, and whether those are up to date."""

import asyncio
import json
from collections.abc import Collection
from functools import partial

from bot.config import NAME, Config
from bot.forges.base import CommitStatus, ForgeDown, PullRequest, State
from bot.model.review import Review
from bot.publish import statuses
from bot.publish.comments import post_failure, post_review
from bot.publish.git import GitFailed, changed_paths, git, merge_base
from bot.report.markdown import FileUrl
from bot.review import audit, is_outdated, review
from bot.server.acknowledgements import with_acknowledgements
from bot.server.store import PullState
from bot.server.workspace import Checkout, Workspace
from bot.support.cache import digest
from bot.support.errors import MachineFault, UserError


class Pull:
    """An open pull request of a repository that has opted in, or one that opts it in and so gets a welcome."""

    def __init__(self, space: Workspace, pull: PullRequest, state: PullState, welcome: bool) -> None:
        self.space, self.pull, self.state, self._welcome = space, pull, state, welcome
        self.file_url: FileUrl = partial(space.forge.file_url, pull.repo, pull.head)
        self.fault: MachineFault | None = None  # why the job is to be tried again
        self._branch = f"refs/heads/{pull.base_branch}"
        self._basis = {"inputs": ""}  # what the result that was just posted depends on; empty if it could not run
        self._checkout: Checkout | None = None
        self._review: Review | None = None
        self._reviewed_tip = ""

    @classmethod
    async def open(cls, space: Workspace, pull: PullRequest) -> "Pull | None":
        """None if the pull request is closed, or its base branch has not opted in."""
        if not pull.open:
            return None
        state = await space.store.pull(space.job.repo, pull.number)
        opened = cls(space, pull, state, welcome=not await space.has_config(pull.base_branch))
        if not opened._welcome or (await space.has_config(pull.head) and await opened._adds_config()):
            return opened
        if state.pending == pull.head:
            await space.forge.set_status(pull.head, statuses.plain(State.CANCELLED, "overtaken"))
        await opened._update(head=pull.head, base_branch=pull.base_branch, base=pull.base, inputs="", pending="")
        return None

    async def is_held(self) -> bool:
        """Whether it waits for /ok-to-test."""
        is_unknown = self.pull.from_fork and not self.state.allowed_by and not self._welcome
        return is_unknown and (await self._policy()).forks == "ask"

    async def allow(self, login: str) -> None:
        await self._update(allowed_by=login)

    async def is_settled(self) -> bool:
        """Whether its comments and status are those that a review would give now."""
        state, pull = self.state, self.pull
        if state.pending or not state.inputs or (state.head, state.base_branch) != (pull.head, pull.base_branch):
            return False
        try:
            return state.inputs == await self._digest(state.paths) and not await self._has_base_changed()
        except ForgeDown:
            raise
        except UserError:
            return False

    async def checkout(self) -> tuple[Checkout, str]:
        """The fetched pull request, and the tip of its base branch."""
        pull = self.pull
        if self._checkout is None or self._checkout.worker.has_ended:
            self._checkout = await self.space.check_out(pull.repo, self._branch, pull.head, pull.head_repo)
        assert self._checkout.base
        return self._checkout, self._checkout.base

    async def audit(self, *, fresh: bool = False) -> Review:
        """Every finding at head. It fails no check, since most of them were there before the pull request."""
        (worker, path, _, options), base = await self.checkout()
        options = options._replace(cache_dir=None) if fresh else options
        found = await worker.call(audit, path, self.pull.head, options, base)
        return found._replace(fail_on=None, fail_unchecked=False)

    async def review(self, *, fresh: bool = False) -> Review:
        (worker, path, _, options), base = await self.checkout()
        if self._review is None or fresh:
            options = options._replace(cache_dir=None) if fresh else options
            if self._welcome:
                self._review = await self.audit(fresh=fresh)
            else:
                self._review = statuses.require_hosts(await worker.call(review, path, base, self.pull.head, options))
            self._reviewed_tip = base
        return await with_acknowledgements(self.space, self.pull.number, self._reviewed_tip, self._review)

    async def post(self, *, fresh: bool = False) -> CommitStatus:
        """Review it and post the comments. Returns its verdict; `record` follows once the commit has its status."""
        forge, pull, silent = self.space.forge, self.pull, False
        if self.state.pending != pull.head:
            await self._update(pending=pull.head, inputs="")
            if self._review is None:
                await forge.set_status(pull.head, statuses.plain(State.PENDING, "pending")._replace(pull=pull.number))
        try:
            if await self.is_held():
                await self._note_basis(await self._tip(), ())
                return statuses.plain(State.HELD, "held")
            clone, silent = (await self.checkout())[0].path, await self._is_silent()
            result = await self.review(fresh=fresh)
            status = await post_review(forge, pull, result, clone, silent=silent, welcome=self._welcome)
            await self._note_basis(self._reviewed_tip, result.inputs or ["**"])
            return status
        except ForgeDown:
            raise
        except Exception as error:
            if statuses.is_machine_fault(error) and self.space.job.may_retry_fault:
                self.fault = MachineFault(str(error))
                return statuses.of_failure(error, will_retry=True)
            return await post_failure(forge, pull, error, silent=silent)

    async def record(self) -> None:
        pull, pending = self.pull, self.pull.head if self.fault else ""
        await self._update(head=pull.head, base_branch=pull.base_branch, base=pull.base, pending=pending, **self._basis)

    async def record_base(self) -> None:
        """Note that the settled result holds for the base branch's present commit, so that catching up skips it."""
        await self._update(base=self.pull.base, tip=await self._tip())

    async def _update(self, **fields: str) -> None:
        await self.space.store.update_pull(self.space.job.repo, self.pull.number, **fields)
        self.state = self.state._replace(**fields)

    async def _policy(self) -> Config:
        return await self.space.policy(self.pull.repo, self._branch)

    async def _is_silent(self) -> bool:
        return self.pull.draft and (await self._policy()).drafts == "status"

    async def _tip(self) -> str:
        return await self.space.commit_of(self.pull.repo, self._branch)

    async def _note_basis(self, tip: str, inputs: Collection[str]) -> None:
        paths = json.dumps(list(inputs))
        self._basis = {"inputs": await self._digest(paths), "tip": tip, "paths": paths}

    async def _digest(self, paths: str) -> str:
        """A digest of all that the result depends on, beside the head and the base branch's files."""
        if await self.is_held():
            return "held"
        return digest(paths, await self._merge_base(), str(await self._is_silent()))[:16]

    async def _has_base_changed(self) -> bool:
        """Whether the base branch has changed one of the review's inputs since the recorded tip."""
        tip = await self._tip()
        if not self.state.tip or self.state.tip == tip:
            return not self.state.tip
        changed = await changed_paths((await self.space.clone()).path, self.state.tip, tip)
        return await asyncio.to_thread(is_outdated, json.loads(self.state.paths), changed)

    async def _merge_base(self) -> str:
        pull, clone, tip = self.pull, await self.space.clone(), await self._tip()
        try:
            return await merge_base(clone.path, tip, pull.head)
        except GitFailed:  # this replica's clone lacks the head
            await self.space.fetch(pull.repo, tip, pull.head, pull.head_repo)
            return await merge_base(clone.path, tip, pull.head)

    async def _adds_config(self) -> bool:
        """False if the head only still has the config that the base branch has deleted since."""
        try:
            return not await git((await self.space.clone()).path, "ls-tree", await self._merge_base(), NAME)
        except ForgeDown:
            raise
        except UserError:
            return True  # the review says what is wrong
