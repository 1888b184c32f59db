"""A review in one sentence. The terminal says it too, so it is no template."""

from collections import Counter
from collections.abc import Iterable

from bot.model.review import Change, Finding, Review, Status
from bot.report.items import Item
from bot.report.text import listed, one_line
from bot.support.words import counted


def headline(review: Review) -> str:
    """The first line of a report, with `code` in backticks."""
    if new := [each for each in review.findings if each.counts]:
        gravest = max(each.severity for each in new)
        worst = [each for each in new if each.severity == gravest]
        if Item(tuple(worst)).is_only_a_default and not any(fit.stranded for each in new for fit in each.fits):
            has_nodes = all(fit.after for each in worst for fit in each.fits)
            opening = "Every listed cluster has nodes" if has_nodes else "No listed cluster lacks nodes"
            return f"{opening}; only the default is site-specific"
        return _effect(worst) or counted(len(new), "new finding")
    parts = []
    if resolved := review.with_status(Status.RESOLVED):
        parts.append(_resolution(resolved))
    if accepted := review.with_status(Status.NEW):
        parts.append(f"{counted(len(accepted), 'finding')} acknowledged")
    if review.changes:
        parts.append(f"placement changes for {counted(_workloads(review.changes), 'workload')}")
        parts += [] if accepted else ["no new findings"]
    elif review.base is not None and not (review.unchecked or review.undeployed or not_rendered(review)):
        parts.append("placement unchanged")
    if gaps := {skip.source for skip in review.unchecked} | not_rendered(review):
        parts.append(f"{counted(len(gaps), 'source')} not fully checked")
    if review.undeployed and review.base is not None:
        parts.append(f"{counted(len(review.undeployed), 'changed file')} not deployed")
    if not parts:
        none = "no new findings" if review.findings else "no findings"
        parts.append(f"{none} in {counted(len(review.sources), 'source')}" if review.sources else "nothing to review")
    sentence = ", ".join(parts)
    return sentence[0].upper() + sentence[1:]


def tally(findings: Iterable[Finding]) -> str:
    """The findings counted by severity, such as "2 errors, 1 note"."""
    counts = Counter(each.severity for each in findings)
    return ", ".join(counted(counts[severity], str(severity)) for severity in sorted(counts, reverse=True))


def outlook(review: Review) -> str:
    """What the patches would do to a failing check, or nothing if there are none or it passes."""
    fixes = [each.fix for each in review.findings if each.counts and each.fix and each.fix.patch]
    if not (fixes and review.failing):
        return ""
    opening = "With it" if len({each.patch for each in fixes}) == 1 else "With them"
    if review.passes_with_patches:
        return f"{opening} the check passes."
    settled = {id for each in fixes for id in each.settles}
    if left := [each.id for each in review.failing if each.id not in settled]:
        return f"To pass the check, {'id' if len(left) == 1 else 'ids'} {listed(left)} must be dealt with too."
    return f"{opening} the check still fails on what was not checked."


def status_line(review: Review) -> str:
    """The verdict and its cause, as plain text. After a direct push it is all that anyone sees."""
    new = [each for each in review.findings if each.counts]
    gaps = [(skip.source, skip.reason) for skip in review.unchecked]
    gaps += [(source, "it does not render") for source in sorted(not_rendered(review))]
    # A passing status looks the same whether or not all was checked, so its first words have to tell.
    if gaps and not review.failing:
        names, more = listed((source for source, _ in gaps), 1, str), f". {headline(review)}" if new else ""
        return one_line(f"Not fully checked: {names}: {gaps[0][1]}", more.replace("`", ""))
    if not new:
        names = f": {listed(review.undeployed, 2)}" if review.undeployed and review.base is not None else ""
        return one_line(headline(review) + names)
    worst = max(new, key=lambda each: (each.severity, bool(each.wording.speaks_for)))
    subject = "" if _is_render_failure(worst) else worst.subject  # that one is an error's text without its numbers
    place = f" at {worst.location.path.rpartition('/')[2][-55:]}:{worst.location.line}" if worst.location else ""
    caveat = " (not fully checked)" if review.unchecked else ""
    return one_line(f"{headline(review)}{caveat}: {worst.rule} {subject}", place)


def not_rendered(review: Review) -> set[str]:
    """The sources that fail to render at head, so that nothing is known of their placement."""
    return {each.source for each in review.with_status(Status.NEW) if _is_render_failure(each)}


def _is_render_failure(finding: Finding) -> bool:
    return finding.wording.headline is not None and finding.wording.headline.noun == "source"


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
        fates = {each.wording.stranded for each, _ in stranded}
        workloads = counted(_workloads(each for each, _ in stranded), "workload")
        clusters = listed(sorted(cluster for _, cluster in stranded))
        return f"{workloads} will {fates.pop() if len(fates) == 1 else 'find no node'} on {clusters}"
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
