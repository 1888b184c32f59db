"""Stand-ins for a dependency that is out of reach, so that the chart's own templates still render.

A stand-in never prints nothing, since an empty selector would pass for the chart's own. It prints the word for
unknown, in a form that fits where its helper is used.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from bot.placement.pod.constraints import UNKNOWN
from bot.support import values
from bot.support.text import decode

VERSION = "0.0.0"
_ENTRY = f"{UNKNOWN}: {UNKNOWN}"
# A comment fits among the entries of a map and the items of a list alike. `completed` makes it one of them.
_BLOCK = f"\n# {UNKNOWN}\n"
_FORMS = (_ENTRY, UNKNOWN, _BLOCK)  # a helper that is used in several ways gets the first
_NO_PLACEMENT = re.compile(r"(?i)pullSecrets$")  # it stands in the pod spec, and must not make all of that unknown
_ACTION = re.compile(r"(?ms)(^[ \t]*)?\{\{-?\s*(.*?)\}\}")
_INCLUDE = re.compile(r'\b(?:include|template) +"([\w./-]+)"')
_PRINTS_DOT = re.compile(r"\s*(\w+:\s*)?\{\{-?\s*\.\s*\|\s*n?indent\b")  # after a `with` whose dot is a block
_DEFINE = re.compile(r'(?:define|block) +"([^"]+)"')


def helpers(templates: bytes) -> bytes:
    """A definition of each helper that nothing defines."""
    forms: dict[str, set[str]] = defaultdict(set)
    wrappers: dict[str, set[str]] = defaultdict(set)  # the helpers that pass on what a helper prints as it is
    defined, blocks = set(), list[str]()
    for found in _ACTION.finditer(decode(templates, errors="replace")):
        action = found[2]
        if definition := _DEFINE.match(action):
            defined.add(definition[1])
            blocks = [definition[1]]
        elif re.match(r"(if|with|range)\b", action):
            blocks += blocks[-1:]
        elif re.match(r"end\b", action):
            del blocks[-1:]
        for name in _INCLUDE.findall(action) if not action.startswith("/*") else ():
            is_bare = found[1] is not None and _INCLUDE.match(action) and "|" not in action
            if is_bare and blocks:
                wrappers[name].add(blocks[0])
            else:
                prints_dot = action.startswith("with") and _PRINTS_DOT.match(found.string, found.end())
                is_block = is_bare or (("indent" in action or prints_dot) and ":=" not in action)
                forms[name].add(_ENTRY if "fromYaml" in action else _BLOCK if is_block else UNKNOWN)

    def forms_of(name: str, trail: frozenset[str]) -> set[str]:
        outer = (forms_of(each, trail | {name}) for each in wrappers.get(name, set()) - trail if len(trail) < 8)
        return forms.get(name, set()).union(*outer)

    missing = sorted((forms.keys() | wrappers.keys()) - defined)
    bodies = {
        name: "" if _NO_PLACEMENT.search(name) else min(forms_of(name, frozenset()), key=_FORMS.index, default=UNKNOWN)
        for name in missing
    }
    return "".join(f'{{{{- define "{name}" }}}}{body}{{{{ end -}}}}\n' for name, body in bodies.items()).encode()


def completed(output: str) -> str:
    """Helm's output with each stand-in's comment as an unknown entry or item of the block that it stands in."""
    lines = output.split("\n")
    for number, line in enumerate(lines):
        if line.strip() == _BLOCK.strip():
            lines[number] = _unknown_line(lines, number)
    return "\n".join(lines)


class _Line(NamedTuple):
    indent: int
    key_column: int  # beyond the indent where the line starts an item of a list
    opens: bool  # it ends in a key without a value


def _content(lines: list[str], numbers: range) -> Iterator[_Line]:
    """Those lines as far as the end of their document, without comments and blank ones."""
    for line in takewhile(lambda each: not each.startswith("---"), map(lines.__getitem__, numbers)):
        if (text := line.lstrip()) and not text.startswith("#"):
            yield _Line(len(line) - len(text), len(line) - len(line.lstrip(" -")), line.rstrip().endswith(":"))


def _unknown_line(lines: list[str], number: int) -> str:
    upwards = range(number - 1, -1, -1)
    before, after = (next(_content(lines, each), None) for each in (upwards, range(number + 1, len(lines))))
    if before is None:
        return ""  # it stands for whole objects, which the review names as not rendered
    column = lines[number].index("#")
    if not column:  # the helper indents its own output
        column = before.key_column
        if before.opens:
            column = after.indent if after and after.indent > column else column + 2
    if (after and after.indent > column) or (column > before.key_column and not before.opens):
        return ""
    sibling = next((each for each in _content(lines, upwards) if each.indent <= column), None)
    is_item = any(each and column == each.indent < each.key_column for each in (sibling, after))
    return " " * column + (f"- {UNKNOWN}" if is_item else _ENTRY)


def chart(name: str, keys: Iterable[str], templates: bytes) -> dict[str, bytes]:
    """An empty chart whose defaults have the maps that the parent's templates reach into under those keys."""
    names = "|".join(map(re.escape, keys))
    reads = re.findall(
        rf'\.Values(?:\.(?:{names})\b| +"(?:{names})")((?:\)?\.\w+| +"[\w-]+")+)', decode(templates, errors="replace")
    )
    skeleton = values.merge(*(values.nest(tuple(re.findall(r"[\w-]+", each))[:-1], {}) for each in reads))
    return {
        "Chart.yaml": json.dumps({"apiVersion": "v2", "name": name, "version": VERSION}).encode(),
        "values.yaml": json.dumps(skeleton).encode(),
    }
