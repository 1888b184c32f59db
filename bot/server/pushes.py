"""A push: review it if the config lists its branch or a merge queue made it, and look at the branch's pull requests."""

import logging

from bot.forges.base import CommitStatus, ForgeDown, PullRequest, RepoDetails, State
from bot.git.tree import glob_matches
from bot.publish import statuses
from bot.publish.comments import despite_refusal, push_status
from bot.publish.git import base_of_push, git
from bot.publish.verdicts import pulls_at
from bot.review import review
from bot.server.acknowledgements import with_acknowledgements
from bot.server.settling import open_pull, refresh, set_status, settle
from bot.server.watching import watch
from bot.server.workspace import Checkout, Workspace
from bot.support.errors import MachineFault

log = logging.getLogger(__name__)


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
    faults = [await _refresh(space, each) for each in pulls if each.base_branch == job.branch]
    if job.after not in [each.head for each in pulls] and await _is_wanted(space, repo, configured):
        faults.append(await _review(space, repo))
    if job.branch == repo.default_branch and not job.fresh:
        await watch(space)
    if fault := next(filter(None, faults), None):
        raise fault


async def _refresh(space: Workspace, listed: PullRequest) -> MachineFault | None:
    """Review a pull request again if the push matters to it. A fault is returned, so that it holds up no other."""
    try:
        with despite_refusal(f"the review of pull request {listed.number}"):
            if pull := await open_pull(space, listed):
                await refresh(pull)
    except MachineFault as fault:
        return fault
    return None


async def _is_wanted(space: Workspace, repo: RepoDetails, configured: list[str]) -> bool:
    for commit in configured:
        if space.job.merge_queue:
            return True
        if any(glob_matches(each, space.job.branch) for each in (await space.policy(repo, commit)).push):
            return True
    return False


async def _review(space: Workspace, repo: RepoDetails) -> MachineFault | None:
    """Set the pushed commit's status. Returns the fault for which the job is to be tried again, if any."""
    job, fault = space.job, None
    try:
        if not await _is_on_branch(space, repo):
            log.warning("%s is not on the branch that the delivery names", job.after[:12])
            return None
        status = await _status(space, repo)
    except ForgeDown:
        raise
    except Exception as error:
        fault = MachineFault(str(error)) if statuses.is_machine_fault(error) and job.may_retry_fault else None
        status = statuses.of_failure(error, will_retry=fault is not None)
    # The status of a pull request's head is that pull request's, also if it was opened during this review.
    if not await pulls_at(space.forge, job.after):
        await set_status(space, job.after, status)
    return fault


async def _is_on_branch(space: Workspace, repo: RepoDetails) -> bool:
    """Whether the forge confirms that the commit is in the branch's history. A merge queue's is its branch's tip."""
    job = space.job
    tip = await space.forge.tip_of(job.branch) if job.branch else None
    if tip is None or tip == job.after or job.merge_queue:
        return tip == job.after
    await space.fetch(repo, tip, job.after)
    return not await git((await space.clone()).path, "rev-list", "--max-count=1", job.after, f"^{tip}")


async def _status(space: Workspace, repo: RepoDetails) -> CommitStatus:
    """The status against the delivery's base, unless the commit still fails against that of an earlier delivery."""
    job, store = space.job, space.store
    for before in dict.fromkeys([await store.failed_push(job.repo, job.after) or job.before, job.before]):
        checkout = await space.check_out(repo, before or None, job.after)
        base = await base_of_push(checkout.path, before, job.after)
        try:
            status = await _status_against(space, checkout, repo, base)
        except Exception:
            await store.set_failed_push(job.repo, job.after, base)
            raise
        if status.state is State.FAILURE:
            await store.set_failed_push(job.repo, job.after, base)
            break
    return status


async def _status_against(space: Workspace, checkout: Checkout, repo: RepoDetails, base: str) -> CommitStatus:
    job, (worker, path, _, options) = space.job, checkout
    options = options._replace(cache_dir=None) if job.fresh else options
    result = statuses.require_hosts(await worker.call(review, path, base, job.after, options))
    # What was accepted in a pull request stays accepted in the commit that merges it.
    if result.failing and (number := job.merge_queue or await space.forge.merged_pull(job.after)):
        result = await with_acknowledgements(space, number, base, result)
    return await push_status(space.forge, repo, result)
