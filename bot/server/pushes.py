"""Review a push to a branch that the config lists under `push`."""

import asyncio
import logging

from bot.forges.base import ForgeDown
from bot.git.tree import glob_matches
from bot.publish import statuses
from bot.publish.comments import publish_push
from bot.publish.git import parent_of
from bot.review import review
from bot.server import metrics
from bot.server.acknowledgements import with_acknowledgements
from bot.server.workspace import Workspace, policy

log = logging.getLogger(__name__)


async def review_push(space: Workspace) -> None:
    job, forge = space.job, space.forge
    # Either side will do, so that a push can neither silence its own review nor miss the first one.
    if not (await _lists_branch(space, job.after) or (job.before and await _lists_branch(space, job.before))):
        return
    repo = await forge.details()
    if repo.id != job.repo.id:
        return
    try:
        worker, path, base, options = await space.check_out(repo, job.before or None, job.after)
        result = await worker.call(review, path, base or await parent_of(path, job.after), job.after, options)
        # What was accepted in a pull request stays accepted in the push that merges it.
        if result.failing and (number := await forge.merged_pull(job.after)):
            result = with_acknowledgements(result, await space.store.acknowledgements(job.repo, number))
        status = await publish_push(forge, repo, result)
    except ForgeDown:
        raise
    except Exception as error:
        status = statuses.of_failure(error)
        await forge.set_status(job.after, status)
    metrics.REVIEWS.labels(status.state).inc()
    log.info("%s at %s: %s", status.state, job.after[:12], status.line)


async def _lists_branch(space: Workspace, commit: str) -> bool:
    text = await space.config_text(commit)
    config = await asyncio.to_thread(policy, text) if text else None
    return config is not None and any(glob_matches(pattern, space.job.branch) for pattern in config.push)
