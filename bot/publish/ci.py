"""`--post`: the same review or watch as the server's, from a CI job with that job's token."""

import asyncio
import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from aiohttp import ClientSession

from bot.forges.base import CommitStatus, Forge, ForgeError, PullRequest, Refused, State
from bot.forges.http import run_with_session
from bot.forges.kind import CiJob
from bot.forges.registry import FORGES
from bot.model.review import Outcome, Review
from bot.model.watch import Round
from bot.publish import statuses
from bot.publish.comments import despite_refusal, post_failure, post_review, push_status
from bot.publish.git import base_of_push, config_variables, fetch, git
from bot.publish.policy import read_policy
from bot.publish.verdicts import worst_verdict
from bot.publish.watch import Memory, keep_issue
from bot.support import limits
from bot.support.cache import Cache, digest
from bot.support.environment import count
from bot.support.errors import UserError

Reviewer = Callable[[str, str], Review]  # base and head → the review


def post_from_ci(repo: Path, reviewer: Reviewer) -> tuple[Review, bool]:
    """The job's own review, and whether the commit fails, here or in another pull request that ends in it."""

    async def post(session: ClientSession, reviewer: Reviewer) -> tuple[Review, CommitStatus | None]:
        job = _job(session)
        if not (job.pull or job.after):
            raise UserError(f"--post needs a pull request or a pushed commit, and this {job.event} event has neither")
        run = _Run(job.forge, repo, reviewer)
        with _advised(job):
            return await (run.post_pull(job.pull) if job.pull else run.post_push(job.before, job.after))

    _trust(repo)
    review, worst = run_with_session(post, reviewer)
    fails = worst is not None and worst.state in (State.FAILURE, State.ERROR)
    if worst and fails and review.outcome is not Outcome.FAILED:
        print(f"placement-bot: the commit fails in pull request {worst.pull}", file=sys.stderr)
    return review, fails


def watch_from_ci(repo: Path, look: Callable[[str], Round], cache: Cache) -> Review:
    """One audit of the default branch, or two if it finds a new fault, since the next job may remember nothing."""

    async def post(session: ClientSession, look: Callable[[str], Round]) -> Review:
        job = _job(session)
        with _advised(job):
            forge, details = job.forge, await job.forge.details()
            branch, key = f"refs/heads/{details.default_branch}", digest(details.web_url)
            tip = await fetch(repo, forge, details.name, branch, None) or branch
            seen, memory = look(tip), Memory.restored(cache.get(key))._replace(faults=())
            reboot = min(count("PLACEMENT_WATCH_SECONDS", limits.REBOOT_SECONDS, os.environ), limits.REBOOT_SECONDS)
            memory, waiting = await keep_issue(forge, details, seen, memory, int(time.time()), reboot)
            if any(each.cluster in seen.live for each in waiting):
                print(f"placement-bot: a new fault may be a reboot; looking again in {reboot} seconds", file=sys.stderr)
                await asyncio.sleep(reboot)
                seen = look(tip)
            if waiting:
                memory, _ = await keep_issue(forge, details, seen, memory, int(time.time()), 0)
            cache.put(key, json.dumps(memory).encode())
            return seen.review

    _trust(repo)
    return run_with_session(post, look)


def _job(session: ClientSession) -> CiJob:
    return next(filter(None, (kind.ci_job(session) for kind in FORGES.values())))


@contextlib.contextmanager
def _advised(job: CiJob) -> Iterator[None]:
    try:
        yield
    except ForgeError as error:
        raise UserError(f"--post: {error}{job.advice if isinstance(error, Refused) else ''}") from None


def _trust(repo: Path) -> None:
    """In a container job, the checkout belongs to another user than the one who runs the steps."""
    os.environ.update(config_variables({"safe.directory": [str(repo.resolve())]}))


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
