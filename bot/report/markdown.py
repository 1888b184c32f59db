"""The review as comments on a pull request. Limits are in bytes of UTF-8."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from bot.model.explanation import Explanation
from bot.model.review import Finding, Location, Review, Severity, Status
from bot.report.diffs import alike
from bot.report.gaps import by_cause
from bot.report.items import Item, gathered, sort
from bot.report.rendering import render
from bot.report.size_limit import fitted
from bot.report.verdict import headline, not_rendered, outlook, tally

MARKER = "<!-- placement-bot -->"

FileUrl = Callable[[str, int], str]  # a path and a line at head → its page on the forge


class InlineComment(NamedTuple):
    path: str
    first: int
    last: int
    body: str
    ids: tuple[str, ...]


def summary(
    review: Review,
    *,
    limit: int | None,
    file_url: FileUrl | None = None,
    welcome: bool = False,
    commands: bool = True,
) -> str:
    """The one comment that is edited in place. `commands` is false where no server listens for them."""
    return _review("summary.md.j2", review, limit, file_url=file_url, welcome=welcome, commands=commands)


def trial(review: Review, limit: int | None, file_url: FileUrl | None = None) -> str:
    """The reply to `/placement try`: head against head with other values."""
    return _review("trial.md.j2", review._replace(fail_on=None), limit, file_url=file_url, commands=False)


def audit_reply(review: Review, limit: int | None, file_url: FileUrl | None = None) -> str:
    """The reply to `/placement audit`. It says nothing about the check, which only the summary's findings decide."""
    return _review("audit.md.j2", review._replace(fail_on=None), limit, file_url=file_url, commands=False)


def explanation(explanations: Sequence[Explanation], limit: int | None, file_url: FileUrl | None = None) -> str:
    """The reply to `/placement explain`."""

    def write(kept: Mapping[str, int]) -> str:
        shown = explanations[: kept["workloads"]]
        dropped = len(explanations) - len(shown)
        return render(
            "explanation.md.j2",
            explanations=shown,
            nodes=kept["nodes"],
            dropped=dropped,
            file_url=file_url,
            gathered=gathered,
        )

    nodes = max((len(cluster.nodes) for each in explanations for cluster in each.clusters), default=0)
    return fitted(write, {"nodes": nodes, "workloads": len(explanations)}, limit)


def inline_comments(review: Review, *, suggestions: bool) -> list[InlineComment]:
    """A comment for each line that causes a new finding."""
    by_line: dict[Location, list[Finding]] = {}
    new = [each for each in review.findings if each.counts]
    leads = {each.lead.id for each in gathered(new)}
    for finding in new:
        # Notes with one cause get one comment between them.
        if finding.location and (finding.severity > Severity.NOTE or not finding.cause or finding.id in leads):
            by_line.setdefault(finding.location, []).append(finding)
    return [_inline(review, location, gathered(findings)[0], suggestions) for location, findings in by_line.items()]


def outdated_inline(review: Review, ids: Collection[str], file_url: FileUrl) -> str:
    """The new text of an inline comment whose findings are resolved, acknowledged or on another line now."""
    found = [each for each in review.findings if each.id in ids and each.status is not Status.RESOLVED]
    items = gathered([each for each in found if each.counts] or found)
    is_certain = not (review.unchecked or not_rendered(review))
    return render(
        "inline_outdated.md.j2", review=review, items=items, ids=list(ids), is_certain=is_certain, file_url=file_url
    )


def _inline(review: Review, location: Location, item: Item, suggestions: bool) -> InlineComment:
    path, line = location
    ids = tuple(each.id for each in item.findings)
    if suggestions and len(item.fix.hunks) == 1:
        hunk = item.fix.hunks[0]
        lines = hunk.text.split("\n") if hunk.text else []
        body = render("inline.md.j2", review=review, item=item, suggestion=lines, file_url=None)
        # A click commits the suggestion, so one that escaping has cut or altered is shown as a diff instead.
        if hunk.path == path and hunk.first <= line <= hunk.last and "\n".join(["suggestion", *lines, "```"]) in body:
            return InlineComment(path, hunk.first, hunk.last, body, ids)
    return InlineComment(
        path, line, line, render("inline.md.j2", review=review, item=item, suggestion=None, file_url=None), ids
    )


def _review(template: str, review: Review, limit: int | None, *, commands: bool, **context: object) -> str:
    items = sort(review)
    # The least important first.
    parts: dict[str, Sequence[object]] = {
        "commands": [True] if commands else [],
        "existing": items.existing,
        "changes": alike(review.changes),
        "members": [each for item in items.new if item.others or len(item.findings) > 3 for each in item.findings],
        "resolved": items.resolved,
        "skipped": by_cause(review.skipped),
        "remaining": items.remaining,
        "acknowledged": items.acknowledged,
        "notices": review.notices,
        "new": items.new,
    }
    context |= {"headline": headline(review), "tally": tally(each for each in review.findings if each.counts)}
    patches = {each.fix.patch for each in review.findings if each.counts and each.fix and each.fix.patch}
    context |= {"patches": len(patches), "outlook": outlook(review)}
    context["has_gaps"] = bool(review.unchecked or not_rendered(review))

    def write(kept: Mapping[str, int]) -> str:
        shown = {name: part[: kept[name]] for name, part in parts.items()}
        dropped = {name: len(part) - kept[name] for name, part in parts.items() if len(part) > kept[name]}
        return render(template, review=review, dropped=dropped, **shown, **context)

    return fitted(write, {name: len(part) for name, part in parts.items()}, limit)
