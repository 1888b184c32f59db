"""Comments on the lines that cause findings: add the new ones, and keep the earlier ones true."""

import asyncio
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from bot.forges.base import Forge, LineComment, PullRequest
from bot.model.review import Review
from bot.publish.hunks import hunks_of, is_shown
from bot.report.markdown import InlineComment, inline_comments, outdated_inline
from bot.report.rendering import render
from bot.support import limits

_MARKER = re.compile(r"<!-- placement-inline ([\w ]+) -->")


async def add_inline_comments(forge: Forge, pull: PullRequest, review: Review, clone: Path) -> None:
    """Comment on each line with a finding that no earlier review of the bot has told."""
    if review.base is None or not any(each.counts and each.location for each in review.findings):
        return
    told = {word for each in await forge.own_reviews(pull.number) for word in _marked_ids(each.body)}
    untold = [forms for forms in await asyncio.to_thread(_forms, review, forge) if not told.issuperset(forms[0].ids)]
    if not untold:
        return
    hunks = await hunks_of(clone, review.base, review.head, {forms[0].path for forms in untold})
    # GitHub refuses a whole review for one line outside the diff, and Forgejo hides such a comment.
    inside = ([each for each in forms if is_shown(hunks, each.path, each.first, each.last)] for forms in untold)
    if comments := [forms[0] for forms in inside if forms][: limits.INLINE_COMMENTS]:
        ids = [word for each in comments for word in each.ids]
        body = f"{_marker(ids)}\n{render('server/inline.md.j2', count=len(comments))}"
        placed = [LineComment(each.path, each.first, each.last, _marked(each.body, each.ids)) for each in comments]
        await forge.add_review(pull.number, pull.head, body, placed)


async def update_inline_comments(forge: Forge, pull: PullRequest, review: Review) -> None:
    """Rewrite each earlier comment to say what holds now. Forgejo's API cannot delete one."""
    posted = [each for each in await forge.own_inline_comments(pull.number) if "<!-- placement-reply" not in each.body]
    if not posted:
        return
    by_lines = {each[:3]: each for forms in await asyncio.to_thread(_forms, review, forge) for each in forms[::-1]}
    present = [each.id for each in review.findings]
    for comment in posted:
        # Release 0.1 wrote no marker, and named the ids in the first line.
        ids = _marked_ids(comment.body) or re.findall(r"`([0-9a-f]{6})`", comment.body.partition("\n")[0])
        # An id grows while another finding shares its digits.
        ids = [now for id in ids for now in [each for each in present if _is_same_id(each, id)] or [id]]
        current = by_lines.get((comment.path, comment.first, comment.last))
        if current and set(ids) & set(current.ids):
            body = _marked(current.body, [*ids, *current.ids])
        else:
            body = _marked(outdated_inline(review, ids, partial(forge.file_url, pull.repo, review.head)), ids)
        if ids and body != comment.body.strip():
            await forge.edit_comment(comment.id, body, inline=True)


def _forms(review: Review, forge: Forge) -> list[tuple[InlineComment, InlineComment]]:
    """Each line's comment in two forms: the preferred one, and one without a suggestion."""
    plain = inline_comments(review, suggestions=False)
    return list(zip(inline_comments(review, suggestions=True) if forge.suggestions else plain, plain, strict=True))


def _is_same_id(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _marker(ids: Iterable[str]) -> str:
    return f"<!-- placement-inline {' '.join(dict.fromkeys(ids))} -->"


def _marked(body: str, ids: Iterable[str]) -> str:
    return f"{body.strip()}\n\n{_marker(ids)}"


def _marked_ids(body: str) -> list[str]:
    return " ".join(_MARKER.findall(body)).split()
