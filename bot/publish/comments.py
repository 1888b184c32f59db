"""Post a review's summary, inline comments and status. Posting the same review again changes nothing."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from bot.forges.base import CommitStatus, Forge, LineComment, PullRequest, Refused, RepoDetails
from bot.model.review import Review
from bot.publish import statuses
from bot.publish.hunks import hunks_of, is_shown
from bot.report.markdown import MARKER, InlineComment, inline_comments, render
from bot.support import limits
from bot.support.errors import ConfigError

log = logging.getLogger(__name__)

_TOLD = re.compile(r"<!-- placement-inline ([\w ]+) -->")


async def publish_review(
    forge: Forge, pull: PullRequest, review: Review, clone: Path, *, welcome: bool = False, commands: bool = True
) -> CommitStatus:
    body = await asyncio.to_thread(statuses.write_summary, forge, pull.repo, review, welcome=welcome, commands=commands)
    url = None
    if await _is_current(forge, pull):
        with despite_refusal("the summary"):
            url = await _put_summary(forge, pull, body, create=welcome or not review.is_quiet)
        with despite_refusal("the inline comments"):
            await _add_inline(forge, pull, review, clone)
    return await statuses.set_on(forge, pull, statuses.of_review(review, body, url))


async def publish_failure(forge: Forge, pull: PullRequest, error: Exception) -> CommitStatus:
    """A broken config gets a comment. Any other failure only replaces a summary, which no longer holds."""
    status = statuses.of_failure(error)
    with despite_refusal("the summary"):
        if await _is_current(forge, pull):
            body = f"{MARKER}\n{status.details}"
            status = status._replace(url=await _put_summary(forge, pull, body, create=isinstance(error, ConfigError)))
    return await statuses.set_on(forge, pull, status)


async def publish_push(forge: Forge, repo: RepoDetails, review: Review) -> CommitStatus:
    """Set a pushed commit's status. With no conversation to link to, it links to the causing line."""
    body = await asyncio.to_thread(statuses.write_summary, forge, repo, review, commands=False)
    status = statuses.of_review(review, body, None)
    if status.annotations:
        status = status._replace(url=forge.file_url(repo, review.head, *status.annotations[0].location))
    await forge.set_status(review.head, status)
    return status


async def _is_current(forge: Forge, pull: PullRequest) -> bool:
    now = await forge.pull(pull.number)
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


async def _add_inline(forge: Forge, pull: PullRequest, review: Review, clone: Path) -> None:
    if review.base is None or not any(each.counts and each.location for each in review.findings):
        return
    told = {
        word
        for each in await forge.own_reviews(pull.number)
        for ids in _TOLD.findall(each.body)
        for word in ids.split()
    }
    untold = await asyncio.to_thread(_untold, review, told, forge.suggestions)
    if not untold:
        return
    hunks = await hunks_of(clone, review.base, review.head, {ways[0].path for ways in untold})
    # GitHub refuses a whole review for one line outside the diff, and Forgejo hides such a comment.
    inside = ([each for each in ways if is_shown(hunks, each.path, each.first, each.last)] for ways in untold)
    comments = [ways[0] for ways in inside if ways][: limits.INLINE_COMMENTS]
    if comments:
        marker = f"<!-- placement-inline {' '.join(word for each in comments for word in each.ids)} -->"
        body = f"{marker}\n{render('server/inline.md.j2', count=len(comments))}"
        placed = [LineComment(each.path, each.first, each.last, each.body) for each in comments]
        await forge.add_review(pull.number, pull.head, body, placed)


def _untold(review: Review, told: set[str], suggestions: bool) -> list[tuple[InlineComment, InlineComment]]:
    """Each inline comment that was not posted yet, in two forms: the preferred one, and one without a suggestion."""
    plain = inline_comments(review, suggestions=False)
    best = inline_comments(review, suggestions=True) if suggestions else plain
    return [ways for ways in zip(best, plain, strict=True) if not told.issuperset(ways[0].ids)]


@contextlib.contextmanager
def despite_refusal(what: str) -> Iterator[None]:
    """Log a refusal, as in a locked conversation, and go on, so that the status is still set."""
    try:
        yield
    except Refused as refusal:
        log.warning("could not post %s: %s", what, refusal)
