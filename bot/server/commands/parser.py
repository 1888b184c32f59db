"""The commands in a comment: its lines that start with one, outside quotes, code and HTML."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_LINE = re.compile(r" {0,3}/(?:placement(?:[ \t]+(\S+)(.*))?|(ok-to-test))[ \t]*", re.IGNORECASE)
# A code span or an HTML comment may run over several lines of a paragraph.
_HIDDEN = re.compile(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|<!--.*?(?:-->|\Z)", re.DOTALL)
_BLOCKS = MarkdownIt("commonmark").disable("inline")


class Command(NamedTuple):
    name: str  # as typed, in lower case; it may be no command's
    argument: str = ""
    block: str | None = None  # the fenced code block that follows the line


def parse(body: str) -> list[Command]:
    lines = re.split(r"\r\n|\r|\n", body)
    tokens = _BLOCKS.parse(body)
    commands, quotes = [], 0
    for index, token in enumerate(tokens):
        quotes += token.nesting * token.type.startswith("blockquote")
        if token.type != "inline" or quotes or not token.map:
            continue
        own = lines[slice(*token.map)]
        masked = _HIDDEN.sub(lambda found: re.sub(r"[^\n]", "x", found[0]), "\n".join(own)).split("\n")
        for row, (line, visible) in enumerate(zip(own, masked, strict=True), 1):
            if visible.lstrip().startswith("/") and (match := _LINE.fullmatch(line)):
                block = _closed_fence(tokens[index + 2 : index + 3]) if row == len(own) else None
                commands.append(Command((match[1] or match[3] or "help").lower(), (match[2] or "").strip(), block))
    return commands


def _closed_fence(following: list[Token]) -> str | None:
    """The text of a code block, if it is closed. An open one may have been cut off."""
    for token in following:
        if token.type == "fence" and token.map and token.map[1] - token.map[0] == token.content.count("\n") + 2:
            return token.content if token.content.endswith("\n") else None
    return None
