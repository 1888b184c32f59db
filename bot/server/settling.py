"""Bring a commit's status, and the comments of the pull requests that end in it, up to date.

Every job reads a pull request's head anew, so several quick pushes get one review.
"""

import logging

from bot.forges.base import CommitStatus, ForgeDown, PullRequest, State
from bot.publish import statuses
from bot.publish.comments import despite_refusal
from bot.publish.verdicts import worst_verdict
from bot.server import metrics
from bot.server.pulls import Pull
from bot.server.workspace import Workspace

log = logging.getLogger(__name__)

# At this attempt, the status stops saying "pending" while git fails and the API works.
_PATIENCE = 4


async def review_pull(space: Workspace) -> None:
    job = space.job
    if pull := await open_pull(space):
        lost_summary = bool(job.login) and await space.forge.is_self(job.login)
        await refresh(pull, force=job.fresh or lost_summary, fresh=job.fresh)


async def refresh(pull: Pull, *, force: bool = False, fresh: bool = False) -> None:
    """Settle the pull request's head, unless nothing that its review depends on has changed."""
    if force or not await pull.is_settled():
        await settle(pull.space, pull.pull.head, pull, fresh=fresh)
    else:
        await pull.record_base()


async def open_pull(space: Workspace, listed: PullRequest | None = None) -> Pull | None:
    """The job's pull request or the listed one, if the bot reviews it. A commit that it has left is settled first."""
    repo, store = space.job.repo, space.store
    pull = listed or await space.forge.pull(space.job.number)
    if pull.repo.id != repo.id:
        log.warning("another repository has that name now")
        return None
    state = await store.pull(repo, pull.number)
    left = {state.pending, state.head} - {"", pull.head if pull.open else ""}
    for commit in left:
        with despite_refusal("the status of an earlier head"):  # a force-push may have taken the commit away
            if not await settle(space, commit) and commit == state.pending:
                await set_status(space, commit, statuses.plain(State.CANCELLED, "overtaken"))
    if left:
        await store.update_pull(repo, pull.number, head="", pending="")
    return await Pull.open(space, pull)


async def settle(
    space: Workspace, commit: str, first: Pull | None = None, *, fresh: bool = False
) -> CommitStatus | None:
    """Review every open pull request that ends in the commit, and give it the worst verdict. None if there is none."""
    reviewed: dict[int, Pull] = {}

    async def judge(listed: PullRequest) -> CommitStatus | None:
        pull = first if first and listed is first.pull else await Pull.open(space, listed)
        if pull is None:
            return None
        reviewed[listed.number] = pull
        return await pull.post(fresh=fresh)

    try:
        status = await worst_verdict(space.forge, commit, judge, first.pull if first else None)
    except ForgeDown as outage:
        if reviewed and space.job.attempt == _PATIENCE:
            await space.forge.set_status(commit, statuses.of_failure(outage)._replace(pull=min(reviewed)))
        raise
    if status:
        await set_status(space, commit, status, *reviewed)
    for pull in reviewed.values():
        await pull.record()
    if fault := next((each.fault for each in reviewed.values() if each.fault), None):
        raise fault
    return status


async def set_status(space: Workspace, commit: str, status: CommitStatus, *pulls: int) -> None:
    """Set a commit's final status, which speaks for those pull requests and no others."""
    await space.store.forget_reviews(space.job.repo, commit, pulls)
    await space.forge.set_status(commit, status)
    metrics.REVIEWS.labels(status.state).inc()
    log.info("%s at %s: %s", status.state, commit[:12], status.line)
