"""A push: review it if the config lists its branch or a merge queue made it, and look at the branch's pull requests."""

from bot.forges.base import CommitStatus, ForgeDown, RepoDetails
from bot.git.tree import glob_matches
from bot.publish import statuses
from bot.publish.comments import despite_refusal, push_status
from bot.publish.git import parent_of
from bot.publish.verdicts import pulls_at
from bot.review import review
from bot.server.acknowledgements import with_acknowledgements
from bot.server.settling import open_pull, refresh, set_status, settle
from bot.server.workspace import Workspace
from bot.support.errors import MachineFault


async def review_push(space: Workspace) -> None:
    job, forge = space.job, space.forge
    # Either side will do, so that a push can neither silence its own review nor miss the first one.
    configured = [commit for commit in (job.after, job.before) if commit and await space.has_config(commit)]
    if not configured and not job.fresh:
        return
    repo = await forge.details()
    if repo.id != job.repo.id or (job.fresh and await settle(space, job.after, fresh=True)):
        return
    pulls = await forge.open_pulls()
    for listed in pulls:
        # The push may have changed the config or an inventory.
        if listed.base_branch == job.branch:
            with despite_refusal(f"the review of pull request {listed.number}"):
                if pull := await open_pull(space, listed):
                    await refresh(pull)
    if job.after not in [each.head for each in pulls] and await _is_wanted(space, repo, configured):
        await _review(space, repo)


async def _is_wanted(space: Workspace, repo: RepoDetails, configured: list[str]) -> bool:
    for commit in configured:
        if space.job.merge_queue:
            return True
        if any(glob_matches(each, space.job.branch) for each in (await space.policy(repo, commit)).config.push):
            return True
    return False


async def _review(space: Workspace, repo: RepoDetails) -> None:
    job, fault = space.job, None
    try:
        status = await _status(space, repo)
    except ForgeDown:
        raise
    except Exception as error:
        fault = MachineFault(str(error)) if statuses.is_machine_fault(error) and job.may_retry_fault else None
        status = statuses.of_failure(error, will_retry=fault is not None)
    # The status of a pull request's head is that pull request's, also if it was opened during this review.
    if not await pulls_at(space.forge, job.after):
        await set_status(space, job.after, status)
    if fault:
        raise fault


async def _status(space: Workspace, repo: RepoDetails) -> CommitStatus:
    job = space.job
    worker, path, base, options = await space.check_out(repo, job.before or None, job.after)
    options = options._replace(cache_dir=None) if job.fresh else options
    result = await worker.call(review, path, base or await parent_of(path, job.after), job.after, options)
    # What was accepted in a pull request stays accepted in the commit that merges it.
    if result.failing and (number := job.merge_queue or await space.forge.merged_pull(job.after)):
        result = with_acknowledgements(result, await space.store.acknowledgements(job.repo, number))
    return await push_status(space.forge, repo, result)
