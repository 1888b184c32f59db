"""`check --post`: the same review, posted from a CI job with that job's token."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from aiohttp import ClientSession

from bot.forges.base import CommitStatus, Forge, ForgeError, PullRequest, Refused, State
from bot.forges.http import run_with_session
from bot.forges.registry import FORGES
from bot.model.review import Outcome, Review
from bot.publish import statuses
from bot.publish.comments import despite_refusal, post_failure, post_review, push_status
from bot.publish.git import base_of_push, config_variables, fetch, git
from bot.publish.policy import read_policy
from bot.publish.verdicts import worst_verdict
from bot.support.errors import UserError

Reviewer = Callable[[str, str], Review]  # base and head → the review


def post_from_ci(repo: Path, reviewer: Reviewer) -> tuple[Review, bool]:
    """The job's own review, and whether the commit fails, here or in another pull request that ends in it."""

    async def post(session: ClientSession, reviewer: Reviewer) -> tuple[Review, CommitStatus | None]:
        job = next(filter(None, (kind.ci_job(session) for kind in FORGES.values())))
        run = _Run(job.forge, repo, reviewer)
        try:
            return await (run.post_pull(job.pull) if job.pull else run.post_push(job.before, job.after))
        except ForgeError as error:
            raise UserError(f"--post: {error}{job.advice if isinstance(error, Refused) else ''}") from None

    # In a container job, the checkout belongs to another user than the one who runs the steps.
    os.environ.update(config_variables({"safe.directory": [str(repo.resolve())]}))
    review, worst = run_with_session(post, reviewer)
    fails = worst is not None and worst.state in (State.FAILURE, State.ERROR)
    if worst and fails and review.outcome is not Outcome.FAILED:
        print(f"placement-bot: the commit fails in pull request {worst.pull}", file=sys.stderr)
    return review, fails


class _Run:
    def __init__(self, forge: Forge, repo: Path, reviewer: Reviewer) -> None:
        self._forge, self._repo, self._reviewer = forge, repo, reviewer

    async def post_pull(self, number: int) -> tuple[Review, CommitStatus | None]:
        forge, pull = self._forge, await self._forge.pull(number)
        result, silent = await self._review(pull)
        # Before the comments: GitHub's answer tells whose the token is, and so which comments are the bot's.
        with despite_refusal("the status"):
            await forge.set_status(pull.head, statuses.plain(State.PENDING, "pending")._replace(pull=number))
        if isinstance(result, Review):
            own = await post_review(forge, pull, result, self._repo, silent=silent, commands=False)
        else:
            own = await post_failure(forge, pull, result, silent=silent)

        async def judge(each: PullRequest) -> CommitStatus:
            return own if each is pull else await self._verdict(each)

        worst = await worst_verdict(forge, pull.head, judge, pull) or own
        with _unless_read_only(pull):
            await forge.set_status(pull.head, worst)
        if isinstance(result, UserError):
            raise result
        return result, worst

    async def post_push(self, before: str, after: str) -> tuple[Review, CommitStatus | None]:
        repo, result = await self._forge.details(), None
        try:
            await self._fetch(repo.name, before or None, after)
            result = self._reviewer(await base_of_push(self._repo, before, after), after)
            status = await push_status(self._forge, repo, result)
        except UserError as error:
            status, failure = statuses.of_failure(error), error
        worst = await worst_verdict(self._forge, after, self._verdict)
        if worst is None:  # else the status is the pull requests'
            await self._forge.set_status(after, status)
        if result is None:
            raise failure
        return result, worst

    async def _review(self, pull: PullRequest) -> tuple[Review | UserError, bool]:
        """The review or why there is none, and whether the config asks for no comment on it."""
        silent = False
        try:
            tip = await self._fetch(pull.repo.name, f"refs/heads/{pull.base_branch}", pull.head, pull.head_repo)
            silent = pull.draft and read_policy(self._repo, tip).drafts == "status"
            return self._reviewer(tip, pull.head), silent
        except UserError as error:
            return error, silent

    async def _verdict(self, pull: PullRequest) -> CommitStatus:
        """The status of another pull request. Its own job posts its comments."""
        result, _ = await self._review(pull)
        if isinstance(result, Review):
            return await push_status(self._forge, pull.repo, result)
        return statuses.of_failure(result)

    async def _fetch(self, name: str, base: str | None, head: str, fork: str | None = None) -> str:
        """Fetch both sides, with the history that a job's shallow checkout lacks. Returns the base's commit."""
        shallow = (await git(self._repo, "rev-parse", "--is-shallow-repository")).strip() == "true"
        return await fetch(self._repo, self._forge, name, base, head, fork, deepen=shallow) or ""


@contextlib.contextmanager
def _unless_read_only(pull: PullRequest) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if not (pull.from_fork and refusal.status == 403):
            raise
        print("placement-bot: nothing was posted, since a fork's job has a read-only token", file=sys.stderr)
