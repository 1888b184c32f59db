"""`check --post`: the same review, posted from a CI job with that job's token."""

import sys
from collections.abc import Callable
from pathlib import Path

from aiohttp import ClientSession

from bot.forges.base import Forge, ForgeError, Refused
from bot.forges.http import run_with_session
from bot.forges.registry import FORGES
from bot.model.review import Review
from bot.publish import statuses
from bot.publish.comments import publish_failure, publish_push, publish_review
from bot.publish.git import fetch, git, parent_of
from bot.support.errors import UserError

Reviewer = Callable[[str, str], Review]  # base and head → the review


def post_from_ci(repo: Path, reviewer: Reviewer) -> Review:
    async def post(session: ClientSession, reviewer: Reviewer) -> Review:
        job = next(filter(None, (kind.ci_job(session) for kind in FORGES.values())))
        try:
            if job.pull:
                return await _post_pull(job.forge, repo, reviewer, job.pull)
            return await _post_push(job.forge, repo, reviewer, job.before, job.after)
        except ForgeError as error:
            raise UserError(f"--post: {error}{job.advice if isinstance(error, Refused) else ''}") from None

    return run_with_session(post, reviewer)


async def _post_pull(forge: Forge, repo: Path, reviewer: Reviewer, number: int) -> Review:
    pull = await forge.pull(number)
    result: Review | UserError
    try:
        base = await _fetch_history(
            forge, repo, pull.repo.name, f"refs/heads/{pull.base_branch}", pull.head, pull.head_repo
        )
        result = reviewer(base, pull.head)
    except UserError as error:
        result = error
    try:
        if isinstance(result, Review):
            await publish_review(forge, pull, result, repo, commands=False)
        else:
            await publish_failure(forge, pull, result)
    except Refused as refusal:
        if not (pull.from_fork and refusal.status == 403):
            raise
        print("placement-bot: nothing was posted, since a fork's job has a read-only token", file=sys.stderr)
    if isinstance(result, UserError):
        raise result
    return result


async def _post_push(forge: Forge, repo: Path, reviewer: Reviewer, before: str, after: str) -> Review:
    details = await forge.details()
    try:
        review = reviewer(await _fetch_history(forge, repo, details.name, before or None, after), after)
    except UserError as error:
        await forge.set_status(after, statuses.of_failure(error))
        raise
    await publish_push(forge, details, review)
    return review


async def _fetch_history(
    forge: Forge, repo: Path, name: str, base: str | None, head: str, fork: str | None = None
) -> str:
    """Fetch both sides, with the history that a job's shallow checkout lacks. Returns the base's commit."""
    shallow = (await git(repo, "rev-parse", "--is-shallow-repository")).strip() == "true"
    return await fetch(repo, forge, name, base, head, fork, deepen=shallow) or await parent_of(repo, head)
