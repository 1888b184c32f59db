"""Add a new value's row to the table of values in a chart's README, as helm-docs or a maintainer would."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile

from bot.model.patches import Entry
from bot.support.values import dotted

HELM_DOCS = "| Key | Type | Default | Description |"
_RULER = re.compile(r"\|? *:?-+:? *\|[-:| ]*")
_KEY_TITLE = re.compile(r"(?i)key|name|param|value|option|setting")
_TYPES: dict[type, str] = {dict: "object", list: "list", str: "string"}


def add_row(lines: list[str], entry: Entry) -> None:
    """Put the row among those with the most similar keys. A README without such a table stays as it is."""
    key = dotted(entry.path)
    tables = [(head, rows, [_cells(lines[at])[0].strip("`") for at in rows]) for head, rows in _tables(lines)]
    if not tables or any(key in keys for _, _, keys in tables):
        return

    def kinship(other: str) -> tuple[int, bool]:
        shared = takewhile(lambda steps: steps[0] == steps[1], zip(other.split("."), key.split("."), strict=False))
        return len(list(shared)), other.count(".") == key.count(".")

    head, rows, keys = max(tables, key=lambda table: max(map(kinship, table[2])))
    if lines[head] == HELM_DOCS:
        at = rows.start + sum(each < key for each in keys)
    else:
        at = max(rows, key=lambda row: (kinship(keys[row - rows.start]), row)) + 1
    default = f"`{json.dumps(entry.value, separators=(',', ':'), sort_keys=True)}`"
    by_title = {"type": _TYPES[type(entry.value)], "desc": entry.comment, "default": default, "value": default}
    titles = _cells(lines[head].lower())[1:]
    cells = [f"`{key}`" if _cells(lines[rows.start])[0].startswith("`") else key]
    cells += [next((text for word, text in by_title.items() if word in title), "") for title in titles]
    if len({len(lines[row]) for row in (head, *rows)}) == 1:
        cells = [
            cell.ljust(len(model) - 2) for cell, model in zip(cells, lines[head].strip("|").split("|"), strict=False)
        ]
    lines.insert(at, f"| {' | '.join(cells)} |")


def _tables(lines: list[str]) -> Iterator[tuple[int, range]]:
    """The head and the rows of each table that lists keys with their defaults."""
    for head, ruler in enumerate(lines[1:]):
        first, *others = _cells(lines[head])
        if _RULER.fullmatch(ruler) and _KEY_TITLE.search(first) and re.search(r"(?i)default|value", " ".join(others)):
            end = next((at for at in range(head + 2, len(lines)) if "|" not in lines[at]), len(lines))
            if end > head + 2:
                yield head, range(head + 2, end)


def _cells(line: str) -> list[str]:
    return [each.strip() for each in line.strip().strip("|").split("|")]
