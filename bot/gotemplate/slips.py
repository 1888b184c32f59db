"""Trace a failed render to the line of a template that opens something and never closes it."""

import re
from collections.abc import Iterable

from bot.gotemplate.parser import ACTION, OPENERS
from bot.model.rendering import RenderFailure, Template
from bot.support import yamlio
from bot.support.errors import FileError

_KEYWORD = re.compile(r"\s*([a-z]+)\b")
_STARTS_FLOW = re.compile(r"""[ -]*(?:[\w./-]+: +)?["'\[{]""")
_NEXT_ENTRY = re.compile(r" *(?:[\w./-]+:(?: |$)|- |$)")


def at_opening_line(failure: RenderFailure, templates: Iterable[Template]) -> RenderFailure:
    """The failure at that line, if there is one. Helm names the later line at which it gave up."""
    if not (at := failure.location):
        return failure
    text = next((each.text for each in templates if each.file == at.path), "")
    found = None
    if failure.is_syntax:
        found = _open_action(text, at.line) or ("unexpected EOF" in failure.message and _open_block(text))
    elif "YAML parse error" in failure.message:
        found = _open_in_yaml(text)
    return failure._replace(location=at._replace(line=found[0]), exact=True, slip=found[1]) if found else failure


def _blanked(text: str, filler: str) -> str:
    """The text with the filler in place of each whole action, and its lines where they were."""
    return ACTION.sub(lambda action: filler + "\n" * action[0].count("\n"), text)


def _open_action(text: str, noticed: int) -> tuple[int, str] | None:
    lines = _blanked(text, "").split("\n")[:noticed]
    return next(((at, "the `{{` on this line is not closed") for at, line in enumerate(lines, 1) if "{{" in line), None)


def _open_block(text: str) -> tuple[int, str] | None:
    """The block that lacks its `end`. An `end` that is indented like the outer of two blocks is the outer's."""
    stack: list[tuple[int, int, str]] = []
    passed_over = []
    for action in ACTION.finditer(text):
        keyword = _KEYWORD.match(action[1] or "")
        column = action.start() - text.rfind("\n", 0, action.start())
        if keyword and keyword[1] in OPENERS:
            stack.append((column, text.count("\n", 0, action.start()) + 1, keyword[1]))
        elif keyword and keyword[1] == "end" and stack:
            inner = stack.pop()
            if stack and stack[-1][0] == column != inner[0]:
                passed_over.append(inner)
    return next(((line, f"the `{word}` on this line has no `end`") for _, line, word in passed_over + stack[-1:]), None)


def _open_in_yaml(text: str) -> tuple[int, str] | None:
    """The only line that leaves a bracket or quote open, though a new entry follows it."""
    lines, found = _blanked(text, "x").splitlines(), []
    for at, line in enumerate(lines, 1):
        if (
            _STARTS_FLOW.match(line)
            and not line.rstrip().endswith((",", "[", "{"))
            and _NEXT_ENTRY.match("".join(lines[at : at + 1]))
        ):
            try:
                yamlio.compose_all(line, "")
            except FileError as error:
                found += [(at, error.cause.partition(": ")[2])] if "is not closed" in error.cause else []
    return found[0] if len(found) == 1 else None
