"""A review in one sentence. The terminal says it too, so it is no template."""

from collections import Counter
from collections.abc import Iterable

from bot.model.review import Change, Finding, Review, Status
from bot.report.text import clipped, listed, printable
from bot.support.words import counted

_STATUS_LENGTH = 140  # GitHub's limit on the description of a commit status


def headline(review: Review) -> str:
    """The first line of a report, with `code` in backticks."""
    if new := [each for each in review.findings if each.counts]:
        gravest = max(each.severity for each in new)
        return _effect([each for each in new if each.severity == gravest]) or counted(len(new), "new finding")
    parts = []
    if resolved := review.with_status(Status.RESOLVED):
        parts.append(_resolution(resolved))
    if accepted := review.with_status(Status.NEW):
        parts.append(f"{counted(len(accepted), 'finding')} acknowledged")
    if review.changes:
        parts.append(f"placement changes for {counted(_workloads(review.changes), 'workload')}")
        parts += [] if accepted else ["no new findings"]
    elif review.base is not None and not (review.unchecked or review.undeployed):
        parts.append("placement unchanged")
    if review.unchecked:
        parts.append(f"{counted(len({skip.source for skip in review.unchecked}), 'source')} not fully checked")
    if review.undeployed and review.base is not None:
        parts.append(f"{counted(len(review.undeployed), 'changed file')} not deployed")
    if not parts:
        parts.append(
            f"no findings in {counted(len(review.sources), 'source')}" if review.sources else "nothing to review"
        )
    sentence = ", ".join(parts)
    return sentence[0].upper() + sentence[1:]


def tally(findings: Iterable[Finding]) -> str:
    """The findings counted by severity, such as "2 errors, 1 note"."""
    counts = Counter(each.severity for each in findings)
    return ", ".join(counted(counts[severity], str(severity)) for severity in sorted(counts, reverse=True))


def status_line(review: Review) -> str:
    """The verdict and its cause, as plain text. After a direct push it is all that anyone sees."""
    line = headline(review)
    new = [each for each in review.findings if each.counts]
    if new:
        worst = max(new, key=lambda each: (each.severity, bool(each.wording.speaks_for)))
        if review.unchecked:
            line += " (not fully checked)"
        place = f" at {worst.location.path.rpartition('/')[2]}:{worst.location.line}" if worst.location else ""
        line += f": {worst.rule} {worst.subject}".rstrip() + place
    elif review.unchecked:
        line += f": {review.unchecked[0].reason}"
    elif review.undeployed and review.base is not None:
        line += f": {listed(review.undeployed, 2)}"
    return clipped(" ".join(printable(line).replace("`", "").split()), _STATUS_LENGTH)


def _resolution(resolved: list[Finding]) -> str:
    """A rule's own words, where it speaks for all that is resolved. Else their number."""
    for first in resolved:
        if first.wording.resolution and all(each.rule in (first.rule, *first.wording.speaks_for) for each in resolved):
            return first.wording.resolution.headline
    return f"{counted(len(resolved), 'finding')} resolved"


def _effect(findings: list[Finding]) -> str:
    """What these findings will do, in the words of the most urgent rule among them."""
    stranded = [
        (each, fit.cluster)
        for each in findings
        for fit in each.fits
        if fit.stranded and fit.cluster in each.clusters and each.wording.strands
    ]
    if stranded:
        # These two make no pod that could be Pending.
        podless = any(str(each.workload).startswith(("DaemonSet/", "PersistentVolume/")) for each, _ in stranded)
        workloads = counted(_workloads(each for each, _ in stranded), "workload")
        clusters = listed(sorted(cluster for _, cluster in stranded))
        return f"{workloads} will {'find no node' if podless else 'stay Pending'} on {clusters}"
    if (top := max(filter(None, (each.wording.headline for each in findings)), default=None)) is None:
        return ""
    same = [each for each in findings if each.wording.headline == top]
    if top.noun == "source":
        sources = sorted({each.source for each in same})
        return f"{listed(sources, 1)} {'does' if len(sources) == 1 else 'do'} {top.effect}"
    number = _workloads(same) if top.noun == "workload" else len({(each.source, each.subject) for each in same})
    return f"{counted(number, top.noun)} {top.effect}"


def _workloads(things: Iterable[Finding | Change]) -> int:
    return len({(each.source, each.workload) for each in things})
