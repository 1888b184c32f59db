"""The commit status for each way in which a review can end."""

import logging
import re
from functools import partial

from bot.forges.base import Annotation, CommitStatus, Forge, PullRequest, RepoDetails, State
from bot.model.review import Outcome, Review
from bot.report.markdown import render, status_line, summary
from bot.report.text import clipped, printable
from bot.support.dirs import data_dir
from bot.support.errors import ConfigError, UserError

log = logging.getLogger(__name__)

_STATES = {Outcome.PASSED: State.SUCCESS, Outcome.UNCHECKED: State.NEUTRAL, Outcome.FAILED: State.FAILURE}
_LENGTH = 140


async def set_on(forge: Forge, pull: PullRequest, status: CommitStatus) -> CommitStatus:
    await forge.set_status(pull.head, status._replace(pull=pull.number))
    return status


def write_summary(forge: Forge, repo: RepoDetails, review: Review, **flags: bool) -> str:
    return summary(review, limit=forge.comment_limit, file_url=partial(forge.file_url, repo, review.head), **flags)


def of_review(review: Review, details: str, url: str | None) -> CommitStatus:
    annotations = tuple(
        Annotation(each.location, each.severity, f"{each.rule} {each.id}", each.message)
        for each in sorted(review.findings, key=lambda each: -each.severity)
        if each.counts and each.location
    )
    return CommitStatus(_STATES[review.outcome], status_line(review), url, details, annotations)


def of_failure(error: Exception) -> CommitStatus:
    broken_config = isinstance(error, ConfigError)
    cause = cause_of(error)
    details = render("server/failed.md.j2", cause=cause, broken_config=broken_config)
    # A status is plain text, so the cause is not escaped as Markdown.
    line = plain(State.ERROR, "broken-config" if broken_config else "failed").line + " " + cause
    state = State.FAILURE if broken_config else State.ERROR
    return CommitStatus(state, clipped(" ".join(printable(line).split()), _LENGTH), None, details)


def plain(state: State, kind: str) -> CommitStatus:
    line = render("server/status.md.j2", kind=kind).strip()
    return CommitStatus(state, line, None, line)


def cause_of(error: Exception) -> str:
    """The error's text for a comment or status, without a traceback or the server's paths. The log gets both."""
    if isinstance(error, UserError):
        log.warning("could not run: %s", error)
        return re.sub(rf"{re.escape(str(data_dir()))}[^\s:]*", "…", str(error))
    log.error("could not run", exc_info=error)
    return plain(State.ERROR, "bug").line
