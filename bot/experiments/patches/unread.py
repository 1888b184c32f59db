"""Propose to print a declared value that no template reads."""

from collections.abc import Iterator

from bot.experiments.patches.editing import Document
from bot.experiments.patches.templates import CONTAINERS, printing, value_expression
from bot.experiments.runner import VariantRunner
from bot.gotemplate.analysis import TextSpan
from bot.model.patches import LineEdit, Proposal
from bot.model.rendering import ValuePath


def printed_in_pods(runner: VariantRunner, path: ValuePath, field: str) -> Iterator[Proposal]:
    """A proposal for the pod specs that lack the field: of the value's section, or of all for a top-level value."""
    analysis, section = runner.analysis, path[:-1]
    edits = []
    for span in analysis.spans:
        top, file = span.place.top, span.place.template.file
        found = None if span.is_action or top.scope or "/tests/" in top.name else CONTAINERS.search(span.text)
        if not (found and file and _lacks(analysis.spans_of(top.name), field)):
            continue
        if section and not any(use.path[: len(section)] == section for use in analysis.uses_of(top.name)):
            continue
        if expression := value_expression(span.place, path):
            at, lines = span.first - 1 + span.text.count("\n", 0, found.start()), Document(runner.tree, file).lines
            block = printing(lines, len(found[1]), field, expression, is_text=field.endswith("Name"))
            edits.append(LineEdit(file, at, at, tuple(block)))
    if edits:
        yield Proposal(tuple(dict.fromkeys(edits)))


def _lacks(spans: list[TextSpan], field: str) -> bool:
    return not any(f"{field}:" in span.text for span in spans)
