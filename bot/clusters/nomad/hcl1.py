"""Read the first version of HCL, in which agent files are written. Parsers of today's HCL refuse its dotted keys."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bot.support import limits
from bot.support.errors import FileError

_TOKEN = re.compile(
    r"""(?P<skip>[ \t\r\n,]+|(?:\#|//)[^\n]*|/\*.*?\*/)|<<-?(?P<end>\w+)\r?\n(?P<heredoc>.*?)^[ \t]*(?P=end)\b"""
    r"""|"(?P<string>(?:\$\{[^{}\n]{0,500}\}|[^"\\\n]|\\.)*+)"|(?P<word>[\w.+-]+)|(?P<mark>[][{}=:])|(?P<wrong>.)""",
    re.DOTALL | re.MULTILINE,
)


class Hcl1Item(NamedTuple):
    """An attribute or a block. A block's label is one more level, so `a "b" {}` reads as `a { b {} }`."""

    key: str
    value: Any  # text, a list of values, or a tuple of items
    line: int


class _Token(NamedTuple):
    text: str
    line: int
    is_mark: bool = False


def parse(text: str, path: str) -> tuple[Hcl1Item, ...]:
    """The items of a file in HCL or in its JSON form. Raises FileError."""
    tokens = list(_tokens(text, path))
    last = _Token("}", text.count("\n") + 1, True)
    tokens = tokens[1:] if tokens and tokens[0] == _Token("{", tokens[0].line, True) else [*tokens, last]
    waiting = tokens[::-1]

    def take() -> _Token:
        if not waiting:
            raise FileError(path, last.line, "a block is not closed; is the file cut short?")
        return waiting.pop()

    def items(depth: int) -> tuple[Hcl1Item, ...]:
        found = []
        while not (key := take()).is_mark:
            found.append(Hcl1Item(key.text, after_key(depth), key.line))
        if key.text != "}":
            raise FileError(path, key.line, f'a name is expected, not "{key.text}"')
        return tuple(found)

    def after_key(depth: int) -> Any:
        token = take()
        if not token.is_mark and depth < limits.YAML_DEPTH:
            return (Hcl1Item(token.text, after_key(depth + 1), token.line),)
        return value(take() if token.text in "=:" else token, depth + 1)

    def value(token: _Token, depth: int) -> Any:
        if depth > limits.YAML_DEPTH:
            raise FileError(path, token.line, f"nested deeper than the limit of {limits.YAML_DEPTH}")
        if not token.is_mark:
            return token.text
        if token.text == "{":
            return items(depth)
        if token.text != "[":
            found_instead = "the end of the file" if token is last else f'"{token.text}"'
            raise FileError(path, token.line, f"a value is expected, not {found_instead}")
        found = []
        while not ((each := take()).is_mark and each.text == "]"):
            found.append(value(each, depth + 1))
        return found

    top = items(0)
    if waiting:
        raise FileError(path, tokens[-len(waiting) - 1].line, 'this "}" closes no block')
    return top


def _tokens(text: str, path: str) -> Iterator[_Token]:
    line = 1
    for found in _TOKEN.finditer(text):
        if found["wrong"]:
            raise FileError(path, line, f"{json.dumps(found[0])} is not expected here")
        if not found["skip"]:
            word = found[found.lastgroup or 0]
            yield _Token(re.sub(r'\\(["\\])', r"\1", word), line, bool(found["mark"]))
        line += found[0].count("\n")
