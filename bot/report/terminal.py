"""The review for a person at a terminal."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from bot.model.review import Change, ClusterFit, Outcome, Review, Severity
from bot.report.caveats import table_caveat
from bot.report.diffs import alike, changed_lines, field_diff, yaml_lines
from bot.report.gaps import as_line, by_cause
from bot.report.items import Item, sort
from bot.report.progress import is_terminal
from bot.report.text import listed, printable
from bot.report.verdict import headline, outlook, tally

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"
_SEVERITY = {Severity.ERROR: RED, Severity.WARNING: YELLOW, Severity.NOTE: CYAN}
_OUTCOME = {Outcome.FAILED: RED, Outcome.UNCHECKED: YELLOW, Outcome.PASSED: GREEN}
_DIFF = {"+": GREEN, "-": RED, "@": DIM}

Line = tuple[str, str]  # its text and its colour


def as_text(review: Review, stream: TextIO) -> str:
    return painted(_lines(review), stream)


def painted(plain: Iterable[Line], stream: TextIO) -> str:
    """The lines as they should be written to `stream`: in colour if it is a terminal, and harmless anywhere."""
    coloured = is_terminal(stream) and not os.environ.get("NO_COLOR")
    lines = ((_inert(text), colour) for text, colour in plain)
    return "".join(f"\x1b[{colour}m{text}\x1b[0m\n" if coloured and colour else f"{text}\n" for text, colour in lines)


def _inert(line: str) -> str:
    """The line, changed so that neither a terminal nor a CI runner (`::name::`, `##[name]`) finds a command in it."""
    return re.sub(r"^( *:)(?=:)|(##)(?=\[)", r"\1\2 ", printable(line).rstrip())


def _lines(review: Review) -> Iterator[Line]:
    items = sort(review)
    advised: set[str] = set()
    for item in items.new:
        # A rule's general remedy is given once, where there is nothing better.
        rule, fix = item.lead.rule, item.fix
        general = "" if fix.advice or fix.patch or fix.values or rule in advised else item.lead.remedy
        advised.update([rule] if general else [])
        yield from _item(item, str(item.lead.severity), _SEVERITY[item.lead.severity], general)
    for item in items.remaining:
        yield from _item(item, "still there", YELLOW)
    yield from section("Resolved", (_brief(item) for item in items.resolved))
    yield from section("Acknowledged", (_brief(item) for item in items.acknowledged))
    yield from section("Placement changes", (line for group in alike(review.changes) for line in _change(group)))
    yield from section("Already there", (_brief(item) for item in items.existing))
    yield from section("Not checked", ((as_line(gap), "") for gap in by_cause(review.skipped)))
    yield from ((notice, YELLOW) for notice in review.notices)
    counted = [each.fits for each in items.new + items.remaining] + [each.fits for each in review.changes]
    if sentence := table_caveat((fit for fits in counted for fit in fits), review):
        yield sentence, DIM
    if patches := {each.fix.patch for each in items.new if each.fix.patch}:
        yield f"`placement-bot fix` applies the {'patch' if len(patches) == 1 else 'patches'}. {outlook(review)}", ""
    verdict = headline(review)
    counts = tally(each for each in review.findings if each.counts)
    if counts not in verdict:
        verdict += f" ({counts})"
    colour = YELLOW if items.new and review.outcome is Outcome.PASSED else _OUTCOME[review.outcome]
    yield f"{'Failed: ' if review.outcome is Outcome.FAILED else ''}{verdict}", f"{BOLD};{colour}"


def _item(item: Item, label: str, colour: str, general: str = "") -> Iterator[Line]:
    yield f"{item.location or item.lead.source}: {label}: {_ids(item)}", f"{BOLD};{colour}"
    yield from _indented((message, "") for message in item.beside_table)
    if item.others:
        yield f"  Also {listed(item.others, 10)}.", ""
    yield from _indented(_fits(item.fits), 2)
    fix = item.fix
    if advice := fix.advice or general:
        yield f"  {advice}", ""
    if fix.example:
        yield from _indented(((line, CYAN) for line in yaml_lines(fix.example)), 2)
    if item.patch_shown_for:
        yield f"  The patch above, for {item.patch_shown_for}, is for this too.", ""
    elif fix.patch:
        yield f"  {fix.summary or 'This patch resolves it.'} {fix.reminder}", ""
        yield from _indented(_diff(changed_lines(fix.patch)), 2)
    if fix.values:
        where = f", in {listed(fix.values_files)}" if fix.values_files else ""
        yield f"  This override frees the workload{where}:", ""
        yield from _indented(((line, CYAN) for line in yaml_lines(fix.values)), 2)
        if fix.caution:
            yield f"  {fix.caution}", YELLOW
    yield "", ""


def _brief(item: Item) -> Line:
    lead = item.lead
    also = f" Also {listed(item.others)}." if item.others else ""
    accepted = f" Accepted by {lead.acknowledged.user}: {lead.acknowledged.reason}" if lead.acknowledged else ""
    return f"{lead.location or lead.source}: {_ids(item)}: {lead.message}{also}{accepted}", ""


def _ids(item: Item) -> str:
    return ", ".join(f"{rule} [{listed(ids, quote=str)}]" for rule, ids in item.ids.items())


def _change(group: list[Change]) -> Iterator[Line]:
    change = group[0]
    where = f"{listed((each.workload for each in group), quote=str)} in {listed((e.source for e in group), quote=str)}"
    yield f"{where}: {change.field} {change.effect}", ""
    yield from _indented(_diff(field_diff(change)))
    yield from _indented(_fits(change.fits))


def _fits(fits: tuple[ClusterFit, ...]) -> Iterator[Line]:
    width = max((len(fit.cluster) for fit in fits), default=0)
    for fit in fits:
        was = f" (was {fit.before})" if fit.before and fit.before != fit.after else ""
        why = fit.why and f"{':' if fit.stranded else ';'} {fit.why}"
        yield f"{fit.cluster:{width}}  {fit.after or 'not there'}{was}{why}", RED if fit.stranded else ""


def _diff(lines: list[str]) -> Iterator[Line]:
    return ((line, _DIFF.get(line[:1], "")) for line in lines)


def section(title: str, lines: Iterable[Line]) -> list[Line]:
    body = list(_indented(lines))
    return [(title, BOLD), *body, ("", "")] if body else []


def _indented(lines: Iterable[Line], levels: int = 1) -> Iterator[Line]:
    return (("  " * levels + text, colour) for text, colour in lines)
