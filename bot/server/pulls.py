"""One open pull request: its review, its comments, and whether those are up to date."""

from functools import partial

from bot.config import NAME
from bot.forges.base import CommitStatus, ForgeDown, PullRequest, State
from bot.model.review import Review
from bot.publish import statuses
from bot.publish.comments import post_failure, post_review
from bot.publish.git import GitFailed, git
from bot.publish.policy import Policy
from bot.report.markdown import FileUrl
from bot.review import audit, review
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
        self._inputs = ""  # those of the review that was just posted; empty if it could not run
        self._checkout: Checkout | None = None
        self._review: Review | None = None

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
        return is_unknown and (await self._policy()).config.forks == "ask"

    async def allow(self, login: str) -> None:
        await self._update(allowed_by=login)

    async def is_settled(self) -> bool:
        """Whether its comments and status are those that a review would give now."""
        state, pull = self.state, self.pull
        if state.pending or not state.inputs or (state.head, state.base_branch) != (pull.head, pull.base_branch):
            return False
        try:
            return state.inputs == await self._current_inputs()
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
        if self._review is None or fresh:
            (worker, path, _, options), base = await self.checkout()
            options = options._replace(cache_dir=None) if fresh else options
            if self._welcome:
                self._review = await self.audit(fresh=fresh)
            else:
                self._review = await worker.call(review, path, base, self.pull.head, options)
        acknowledgements = await self.space.store.acknowledgements(self.space.job.repo, self.pull.number)
        return with_acknowledgements(self._review, acknowledgements)

    async def post(self, *, fresh: bool = False) -> CommitStatus:
        """Review it and post the comments. Returns its verdict; `record` follows once the commit has its status."""
        forge, pull, silent = self.space.forge, self.pull, False
        if self.state.pending != pull.head:
            await self._update(pending=pull.head, inputs="")
            if self._review is None:
                await forge.set_status(pull.head, statuses.plain(State.PENDING, "pending")._replace(pull=pull.number))
        try:
            if await self.is_held():
                self._inputs = await self._current_inputs()
                return statuses.plain(State.HELD, "held")
            clone, silent = (await self.checkout())[0].path, await self._is_silent()
            result = await self.review(fresh=fresh)
            status = await post_review(forge, pull, result, clone, silent=silent, welcome=self._welcome)
            self._inputs = await self._current_inputs()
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
        await self._update(head=pull.head, base_branch=pull.base_branch, inputs=self._inputs, pending=pending)
        await self.record_base()

    async def record_base(self) -> None:
        """Note that the base branch's present commit was taken into account, so that catching up skips it."""
        await self._update(base=self.pull.base)

    async def _update(self, **fields: str) -> None:
        await self.space.store.update_pull(self.space.job.repo, self.pull.number, **fields)
        self.state = self.state._replace(**fields)

    async def _policy(self) -> Policy:
        return await self.space.policy(self.pull.repo, self._branch)

    async def _is_silent(self) -> bool:
        return self.pull.draft and (await self._policy()).config.drafts == "status"

    async def _current_inputs(self) -> str:
        """A digest of all that the result depends on beside the head."""
        if await self.is_held():
            return "held"
        return digest((await self._policy()).fingerprint, await self._merge_base(), str(await self._is_silent()))[:16]

    async def _merge_base(self) -> str:
        pull, clone = self.pull, await self.space.clone()
        command = ("merge-base", await self.space.commit_of(pull.repo, self._branch), pull.head)
        try:
            return (await git(clone.path, *command)).strip()
        except GitFailed:  # this replica's clone lacks the head
            await self.space.fetch(pull.repo, self._branch, pull.head, pull.head_repo)
            return (await git(clone.path, *command)).strip()

    async def _adds_config(self) -> bool:
        """False if the head only still has the config that the base branch has deleted since."""
        try:
            return not await git((await self.space.clone()).path, "ls-tree", await self._merge_base(), NAME)
        except ForgeDown:
            raise
        except UserError:
            return True  # the review says what is wrong
