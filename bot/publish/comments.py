"""Post a review's comments and return its status. Posting the same review again changes nothing."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bot.config import NAME
from bot.forges.base import CommitStatus, Forge, ForgeDown, PullRequest, Refused, RepoDetails
from bot.model.review import Review, Status
from bot.publish import statuses
from bot.publish.git import git
from bot.publish.inline import add_inline_comments, update_inline_comments
from bot.report.markdown import MARKER
from bot.rules import all_rules
from bot.support.words import listed

log = logging.getLogger(__name__)

_FIXED = re.compile(r"(?m)^- ([a-z-]+) ([0-9a-f]{6,12})$")  # a line of the message of a commit by `/placement fix`
_OPTS_OUT = (
    f"This pull request deletes `{NAME}`. Once it is merged, those settings no longer apply, "
    "and only a CI job still reviews placement on that branch."
)


async def post_review(
    forge: Forge,
    pull: PullRequest,
    review: Review,
    clone: Path,
    *,
    silent: bool = False,
    welcome: bool = False,
    commands: bool = True,
) -> CommitStatus:
    """With `silent`, comments that exist are kept true and none is added."""
    is_news = welcome or not review.is_quiet
    if review.base and await git(
        clone, "diff-tree", "--diff-filter=D", review.base, review.head, "--", f":(top){NAME}"
    ):
        review, is_news = review._replace(notices=(_OPTS_OUT, *review.notices)), True
    review = review._replace(notices=(*await _fixed(clone, review), *review.notices))
    body = await asyncio.to_thread(statuses.write_summary, forge, pull.repo, review, welcome=welcome, commands=commands)
    url = None
    if await _is_current(forge, pull):
        with despite_refusal("the summary"):
            url = await _put_summary(forge, pull, body, create=is_news and not silent)
        with despite_refusal("the changes to inline comments"):
            await update_inline_comments(forge, pull, review)
        if not silent:
            with despite_refusal("the inline comments"):
                await add_inline_comments(forge, pull, review, clone)
    return statuses.of_review(review, body, url)


async def _fixed(clone: Path, review: Review) -> list[str]:
    """A sentence on the findings that `/placement fix` committed patches for, and that are gone."""
    if not review.base:
        return []
    messages = await git(clone, "log", "--grep=^Placement-Comment: ", "--format=%B", f"{review.base}..{review.head}")
    left = {each.id for each in review.findings if each.status is not Status.RESOLVED}
    gone = [f"`{rule}` (id `{id}`)" for rule, id in _FIXED.findall(messages) if id not in left and rule in all_rules()]
    return [f"Fixed on this branch by `/placement fix`: {listed(gone)}."] if gone and not review.unchecked else []


async def post_failure(forge: Forge, pull: PullRequest, error: Exception, *, silent: bool = False) -> CommitStatus:
    """Say why there is no review, in place of the summary."""
    status = statuses.of_failure(error, file_url=partial(forge.file_url, pull.repo, pull.head))
    with despite_refusal("the summary"):
        if await _is_current(forge, pull):
            return status._replace(
                url=await _put_summary(forge, pull, f"{MARKER}\n{status.details}", create=not silent)
            )
    return status


async def push_status(forge: Forge, repo: RepoDetails, review: Review) -> CommitStatus:
    """A pushed commit's status. With no conversation to link to, it links to the causing line."""
    body = await asyncio.to_thread(statuses.write_summary, forge, repo, review, commands=False)
    status = statuses.of_review(review, body, None)
    if status.annotations:
        return status._replace(url=forge.file_url(repo, review.head, *status.annotations[0].location))
    return status


async def _is_current(forge: Forge, pull: PullRequest) -> bool:
    now = await forge.pull(pull.number)
    if now.repo.id != pull.repo.id:
        raise ForgeDown("another repository has taken this one's name")
    return (now.head, now.base_branch) == (pull.head, pull.base_branch)


async def _put_summary(forge: Forge, pull: PullRequest, body: str, *, create: bool) -> str | None:
    found = [each for each in await forge.own_comments(pull.number) if MARKER in each.body]
    if not found:
        return (await forge.add_comment(pull.number, body)).url if create else None
    if found[0].body.strip() != body.strip():
        await forge.edit_comment(found[0].id, body)
    # A post whose answer was lost can land after the retry has looked for it.
    for extra in found[1:]:
        await forge.delete_comment(extra.id)
    return found[0].url


@contextlib.contextmanager
def despite_refusal(what: str) -> Iterator[None]:
    """Log a refusal, as in a locked conversation, and go on, so that the status is still set."""
    try:
        yield
    except Refused as refusal:
        log.warning("could not post %s: %s", what, refusal)
