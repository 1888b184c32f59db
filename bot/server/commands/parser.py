"""The commands in a comment: its lines that start with one, outside quotes, code and HTML."""

import re
from itertools import takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bot.support.words import nearest

_LINE = re.compile(r" {0,3}([/@][\w-]+(?:\.[\w-]+)*)(?:\[bot\])?(?:[:,][ \t]*|[.!]*(?:[ \t]+|\Z))(.*)")
_WORDS = re.compile(r"(?:/placement\s+)?(?:please\s+)?/?(\S*)(.*)", re.IGNORECASE)
_PREFIXES = ("/placement", "/placement-bot", "/placementbot")
# A code span or an HTML comment may run over several lines of a paragraph.
_HIDDEN = re.compile(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|<!--.*?(?:-->|\Z)", re.DOTALL)
_BLOCKS = MarkdownIt("commonmark").disable("inline")


class Command(NamedTuple):
    name: str  # as typed, in lower case; it may be no command's
    argument: str = ""
    block: str | None = None  # the fenced code block that follows the line
    text_below: str = ""  # for `ack`, whose reason may stand there
    mention: str = ""  # the account that the line addresses, if it starts with a mention


def parse(body: str) -> list[Command]:
    body = re.sub(r"[\u00a0\u2007\u202f]", " ", body)  # phones and editors put in spaces that do not break
    lines = re.split(r"\r\n|\r|\n", body)
    tokens = _BLOCKS.parse(body)
    commands, quotes = [], 0
    for index, token in enumerate(tokens):
        quotes += token.nesting * token.type.startswith("blockquote")
        if token.type != "inline" or quotes or not token.map:
            continue
        own = lines[slice(*token.map)]
        masked = _HIDDEN.sub(lambda found: re.sub(r"[^\n]", "x", found[0]), "\n".join(own)).split("\n")
        found = [
            _command(line) if visible.lstrip().startswith(("/", "@")) else None
            for line, visible in zip(own, masked, strict=True)
        ]
        for row, command in enumerate(found, 1):
            if command and command.name == "ack":
                command = command._replace(text_below=_text_below(own[row:], tokens[index + 2 : index + 4]))
            if command:
                block = _closed_fence(tokens[index + 2 : index + 3]) if row == len(own) else None
                commands.append(command._replace(block=block))
    return commands


def _command(line: str) -> Command | None:
    """The command in a line, read with the slips that people make."""
    if not (match := _LINE.fullmatch(line)):
        return None
    prefix = match[1].lower()
    if prefix == "/ok-to-test":
        return Command("ok-to-test")
    if not (prefix.startswith("@") or (prefix.startswith("/p") and nearest(prefix[:40], _PREFIXES, 0.85))):
        return None
    words = _WORDS.fullmatch(match[2].strip())
    assert words
    mention = prefix[1:] if prefix.startswith("@") else ""
    return Command(words[1].lower().strip("`.,:;!?") or "help", words[2].strip(), mention=mention)


def _text_below(lines: list[str], following: list[Token]) -> str:
    """The rest of a command's paragraph, else the next paragraph, up to the next command."""
    if not lines and [each.type for each in following] == ["paragraph_open", "inline"]:
        lines = following[1].content.split("\n")
    return " ".join(takewhile(lambda line: not line.startswith("/"), map(str.strip, lines)))


def _closed_fence(following: list[Token]) -> str | None:
    """The text of a code block, if it is closed. An open one may have been cut off."""
    for token in following:
        if token.type == "fence" and token.map and token.map[1] - token.map[0] == token.content.count("\n") + 2:
            return token.content if token.content.endswith("\n") else None
    return None
