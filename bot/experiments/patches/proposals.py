"""Turn the mend that a rule asks for into edits of the repository's files."""

import re
from collections.abc import Iterator

from bot.experiments.patches.constants import affinity_value, constant_to_value
from bot.experiments.patches.editing import Document, indent_of
from bot.experiments.patches.indentation import reindented
from bot.experiments.patches.unread import printed_in_pods
from bot.experiments.runner import VariantRunner
from bot.model.patches import AddAffinity, LineEdit, MakeValue, Mend, PrintValue, Proposal, Reindent, Rename, SetNull
from bot.model.review import Location
from bot.placement.workloads import Workload
from bot.support.errors import FileError


def proposals_for(mend: Mend, runner: VariantRunner, workload: Workload | None, location: Location) -> list[Proposal]:
    """The ways to carry out the mend at that line, the best first. None has been rendered yet."""
    try:
        document, at = Document(runner.tree, location.path), location.line - 1
        match mend:
            case _ if at >= len(document.lines):
                pass
            case MakeValue() if workload:
                return list(constant_to_value(runner, workload, document, at))
            case AddAffinity(section) if workload:
                return list(affinity_value(runner, workload, section))
            case Rename():
                return list(_renamed(document, at, mend))
            case SetNull(keys):
                return list(_with_nulls(document, at, keys))
            case Reindent(field):
                return list(reindented(document, at, field))
            case PrintValue(path, field):
                return list(printed_in_pods(runner, path, field))
    except FileError:
        pass
    return []


def _renamed(document: Document, at: int, rename: Rename) -> Iterator[Proposal]:
    word = re.compile(rf"(?<![\w./-]){re.escape(rename.old)}(?![\w./-])")
    edits = {
        number: LineEdit(document.file, number, number + 1, (word.sub(rename.new, line),))
        for number, line in enumerate(document.lines)
        if word.search(line) and not line.lstrip().startswith("#")
    }
    if at in edits:
        yield Proposal(tuple(edits.values()) if rename.whole_file else (edits[at],))


def _with_nulls(document: Document, at: int, keys: tuple[str, ...]) -> Iterator[Proposal]:
    line, entries = document.lines[at], [f"{key}: null" for key in keys]
    if not keys:
        lines = [re.sub(r"\{\s*\}", "null", line, count=1)]
    elif re.search(r":\s*\{", line):
        lines = [re.sub(r"(.*:\s*\{\s*)", lambda found: f"{found[1]}{', '.join(entries)}, ", line, count=1)]
    else:
        below = (each for each in document.lines[at + 1 :] if each.strip() and not each.lstrip().startswith("#"))
        margin = " " * indent_of(next(below, ""))
        lines = [line, *(margin + entry for entry in entries)]
    if lines != [line]:
        yield Proposal((LineEdit(document.file, at, at + 1, tuple(lines)),))
