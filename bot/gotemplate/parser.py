"""Parse Go templates into blocks and pipelines. Lenient, since Helm has already accepted them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_STRING = r""""(?:[^"\\\n]|\\.)*+"|`[^`]*+`"""
ACTION = re.compile(rf"\{{\{{-?\s*+(?:/\*.*?\*/\s*-?|((?:{_STRING}|[^\"`{{}}]++)*+))\}}\}}", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|\)(?:\.\w+)*|:=|[(|=,]|[^\s()|=,:\"`]+")
_WORD = re.compile(r"[a-z]+\b")
OPENERS = ("if", "with", "range", "define", "block")


class Text(NamedTuple):
    line: int
    text: str


class TemplateAction(NamedTuple):
    line: int
    source: str


class Block(NamedTuple):
    line: int
    keyword: str
    source: str
    body: list["Node"]
    otherwise: list["Node"]


Node = Text | TemplateAction | Block


class Group(NamedTuple):
    """A pipeline in parentheses, and the fields that follow it."""

    commands: "Commands"
    fields: tuple[str, ...] = ()


Commands = tuple[tuple[str | Group, ...], ...]


@lru_cache(maxsize=512)
def parse(text: str) -> list[Node]:
    top: list[Node] = []
    current = top
    # Each open block, the list that holds it, and whether it is an `else if`, which shares its parent's `end`.
    open_blocks: list[tuple[Block, list[Node], bool]] = []
    for node in _scan(text):
        keyword, rest = _first_word(node.source) if isinstance(node, TemplateAction) else ("", "")
        chained = False
        if keyword == "else" and open_blocks:
            current = open_blocks[-1][0].otherwise
            keyword, rest = _first_word(rest)
            chained = True
        if keyword in OPENERS:
            block = Block(node.line, keyword, rest, [], [])
            current.append(block)
            open_blocks.append((block, current, chained))
            current = block.body
        elif keyword == "end":
            while open_blocks:
                _, current, chained = open_blocks.pop()
                if not chained:
                    break
        elif not chained:
            current.append(node)
    return top


def _first_word(source: str) -> tuple[str, str]:
    word = _WORD.match(source)
    return (word[0], source[word.end() :].strip()) if word else ("", source)


def _scan(text: str) -> Iterator[Text | TemplateAction]:
    line, position = 1, 0
    for found in ACTION.finditer(text):
        between = text[position : found.start()]
        if between and not between.isspace():
            yield Text(line, between)
        line += between.count("\n")
        if found[1]:
            yield TemplateAction(line, found[1].removesuffix("-").strip())
        line += found[0].count("\n")
        position = found.end()
    if text[position:].strip():
        yield Text(line, text[position:])


@lru_cache(maxsize=8192)
def pipeline(source: str) -> tuple[tuple[str, ...], bool, Commands]:
    """The variables that an action assigns, whether it declares them, and its commands."""
    tokens = _TOKEN.findall(source)
    for index, token in enumerate(tokens[:4]):
        if token in (":=", "="):
            names = tuple(name for name in tokens[:index] if name != ",")
            return names, token == ":=", _group(iter(tokens[index + 1 :])).commands
    return (), False, _group(iter(tokens)).commands


def _group(tokens: Iterator[str]) -> Group:
    commands: list[list[str | Group]] = [[]]
    fields: tuple[str, ...] = ()
    for token in tokens:
        if token[0] == ")":
            fields = tuple(token.split(".")[1:])
            break
        if token == "|":
            commands.append([])
        else:
            commands[-1].append(_group(tokens) if token == "(" else token)
    return Group(tuple(tuple(words) for words in commands if words), fields)
