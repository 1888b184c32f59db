"""Reads a Jinja, Go or Terraform template without running it: as each of the texts that its conditions allow."""

import re
from collections.abc import Iterator

from bot.support.errors import FileError

DECIDED_LATER = "$template"  # stands for what an expression prints

_MOST_BRANCHES = 100
_TAG = re.compile(r"(?s)\{#.{0,5000}?#\}|\{%.{0,5000}?%\}|\{\{.{0,5000}?\}\}|[%$]\{[^{}\n]*\}")
_KEYWORD = re.compile(r"(?:\{%|\{\{|%\{)[-+~ \n]*(\w*)")
_OPENS = ("if", "for", "range", "with", "macro", "define")
_SILENT = re.compile(r"\{#|\{%(?![-+ ]*include)|\{\{[- ]*(?:/\*|\$\w+ *:?=)")

Branches = tuple[tuple[int, int], ...]  # for each enclosing block, its number and the number of the branch


def is_template(text: str) -> bool:
    return bool(_TAG.search(text))


def readings(text: str, path: str) -> list[str]:
    """The text with every condition false, then with each branch taken in turn. Each keeps the lines in place."""
    pieces, otherwise = _pieces(text)
    choices = list(dict.fromkeys(branches for branches, _ in pieces))
    if len(choices) > _MOST_BRANCHES:
        raise FileError(path, None, f"its template has more than the limit of {_MOST_BRANCHES} branches")

    def reading(choice: Branches) -> Iterator[str]:
        taken = otherwise | dict(choice)
        for branches, piece in pieces:
            yield piece if all(taken.get(block) == each for block, each in branches) else "\n" * piece.count("\n")

    return list(dict.fromkeys("".join(reading(choice)) for choice in choices))


def _pieces(text: str) -> tuple[list[tuple[Branches, str]], dict[int, int]]:
    """The text in pieces, each with the branches around it, and the `else` branch of each block that has one."""
    pieces: list[tuple[Branches, str]] = []
    otherwise: dict[int, int] = {}
    inside: Branches = ()
    at = 0
    for number, tag in enumerate(_TAG.finditer(text)):
        pieces.append((inside, text[at : tag.start()]))
        at, printed = tag.end(), ""
        keyword = found[1] if (found := _KEYWORD.match(tag[0])) else ""
        if keyword in _OPENS:
            inside = (*inside, (number, 0))
        elif keyword in ("else", "elif") and inside:
            block, branch = inside[-1]
            inside = (*inside[:-1], (block, branch + 1))
            if not re.search(r"if\b", tag[0]):
                otherwise[block] = branch + 1
        elif keyword in ("end", *(f"end{each}" for each in _OPENS)):
            inside = inside[:-1]
        elif not _SILENT.match(tag[0]):
            printed = DECIDED_LATER
        pieces.append((inside, printed + "\n" * tag[0].count("\n")))
    return [*pieces, (inside, text[at:])], otherwise
