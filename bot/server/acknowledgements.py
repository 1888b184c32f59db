"""Findings that a maintainer accepted, for as long as they are no worse than they were then."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from bot.model.review import Finding, Review, Status
from bot.publish.git import GitFailed
from bot.publish.statuses import require_hosts
from bot.review import review
from bot.server.store import Accepted, Unbound
from bot.server.workspace import Workspace
from bot.support.errors import MachineFault, UserError
from bot.support.words import code, listed


async def with_acknowledgements(space: Workspace, number: int, base: str, result: Review) -> Review:
    """The review against the commit `base`, with the findings marked that were accepted in that pull request."""
    for each in await space.store.unbound(space.job.repo, number):
        await space.store.bind(space.job.repo, number, each.id, await _finding_of(each, space, number, base, result))
    accepted = await space.store.acknowledgements(space.job.repo, number)
    findings = tuple(marked(each, accepted) for each in result.findings)
    lapsed = [
        _lapse(each, accepted[each.fingerprint]) for each in findings if each.counts and each.fingerprint in accepted
    ]
    return result._replace(findings=findings, notices=(*lapsed, *result.notices))


def _lapse(finding: Finding, was: Accepted) -> str:
    clusters = listed(code(each) for each in finding.clusters if each not in was.clusters)
    change = f"now reaches {clusters}" if clusters else "is more severe now"
    return (
        f"The acknowledgement of id {code(finding.id)} by {code(was.by.user)} has lapsed: the finding {change}. "
        "Acknowledge it again if that is acceptable too."
    )


def marked(finding: Finding, accepted: Mapping[str, Accepted]) -> Finding:
    was = accepted.get(finding.fingerprint) if finding.status is Status.NEW else None
    if was and finding.severity <= was.severity and was.clusters.issuperset(finding.clusters):
        return finding._replace(acknowledged=was.by)
    return finding


async def _finding_of(unbound: Unbound, space: Workspace, number: int, base: str, latest: Review) -> Finding | None:
    """The finding that had the id when it was acknowledged. None if that cannot be told."""
    replies = (each.body for each in await space.forge.comments(number) if await space.forge.is_self(each.author))
    reply = "".join([each async for each in replies if f"<!-- placement-reply {unbound.comment} -->" in each])
    # The reply to the command links to the finding's line, at the head of that moment.
    linked = re.search(r"/([0-9a-f]{40}|[0-9a-f]{64})/", reply)
    head = linked[1] if linked else unbound.head
    then = await _review_at(head, space, number, base, latest) if head and head != latest.head else latest
    found = [each for each in then.with_status(Status.NEW) if each.id.startswith(unbound.id)]
    if len(found) > 1:
        found = [each for each in found if each.location and f"/{head}/{quote(each.location.path)}#" in reply]
    return found[0] if len(found) == 1 else None


async def _review_at(head: str, space: Workspace, number: int, base: str, latest: Review) -> Review:
    """The review of an earlier head of the pull request, or the latest one if that commit is gone or broken."""
    pull = await space.forge.pull(number)
    try:
        worker, path, _, options = await space.check_out(pull.repo, base, head, pull.head_repo)
    except GitFailed:
        await space.fetch(pull.repo, base, latest.head, pull.head_repo)  # a failed fetch empties the clone
        return latest
    try:
        return require_hosts(await worker.call(review, path, base, head, options))
    except MachineFault:
        raise
    except UserError:
        return latest
