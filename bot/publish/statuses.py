"""The commit status for each way in which a review can end."""

import logging
import re
from functools import partial

from bot.forges.base import Annotation, CommitStatus, Forge, RepoDetails, State
from bot.model.review import Outcome, Review
from bot.report.markdown import FileUrl, summary
from bot.report.rendering import render
from bot.report.text import one_line
from bot.report.verdict import status_line
from bot.support.dirs import data_dir
from bot.support.errors import ConfigError, FileError, MachineFault, UserError

log = logging.getLogger(__name__)

_STATES = {Outcome.PASSED: State.SUCCESS, Outcome.UNCHECKED: State.NEUTRAL, Outcome.FAILED: State.FAILURE}


class HostFault(MachineFault):
    """A host of charts did not answer, so the review is incomplete and a later one may not be."""


def require_hosts(review: Review) -> Review:
    """The review, unless something is unchecked because a host is down. That must not pass as "not fully checked"."""
    for skip in review.unchecked:
        if skip.host_down:
            raise HostFault(f"{skip.source}: {skip.reason}")
    return review


def write_summary(forge: Forge, repo: RepoDetails, review: Review, **flags: bool) -> str:
    return summary(review, limit=forge.comment_limit, file_url=partial(forge.file_url, repo, review.head), **flags)


def of_review(review: Review, details: str, url: str | None) -> CommitStatus:
    annotations = tuple(
        Annotation(each.location, each.severity, f"{each.rule} {each.id}", each.message)
        for each in sorted(review.findings, key=lambda each: -each.severity)
        if each.counts and each.location
    )
    return CommitStatus(_STATES[review.outcome], status_line(review), url, details, annotations)


def of_failure(error: Exception, *, will_retry: bool = False, file_url: FileUrl | None = None) -> CommitStatus:
    kind, cause = _kind_of(error), cause_of(error)
    at = error if isinstance(error, FileError) and error.line and cause == str(error) else None
    details = render("server/failed.md.j2", cause=cause, kind=kind, will_retry=will_retry, at=at, file_url=file_url)
    # A status is plain text, so the cause is not escaped as Markdown.
    line = f"{plain(State.ERROR, kind, will_retry=will_retry).line} {cause}"
    state = State.FAILURE if kind == "broken-config" else State.ERROR
    return CommitStatus(state, one_line(line), None, details)


def on_behalf_of(status: CommitStatus) -> CommitStatus:
    """The status with its pull request named, for a commit on which another pull request fares better."""
    return status._replace(line=one_line(status.line, f" (in #{status.pull}, which has this commit too)"))


def plain(state: State, kind: str, **context: object) -> CommitStatus:
    line = render("server/status.md.j2", kind=kind, **context).strip()
    return CommitStatus(state, line, None, line)


def is_machine_fault(error: BaseException) -> bool:
    return isinstance(error, MachineFault | OSError)


def cause_of(error: Exception) -> str:
    """The error's text for a comment or status, without a traceback or the server's paths. The log gets both."""
    if not isinstance(error, UserError | OSError):
        log.error("could not run", exc_info=error)
        return plain(State.ERROR, "bug").line
    log.warning("could not run: %s", error)
    paths = r"(?<![\w.])/" if _kind_of(error) == "machine" else re.escape(str(data_dir()))
    return re.sub(rf"{paths}[^\s:,']*", "…", str(error))


def _kind_of(error: Exception) -> str:
    if isinstance(error, ConfigError):
        return "broken-config"
    if isinstance(error, HostFault):
        return "host"
    return "machine" if is_machine_fault(error) else "failed"
