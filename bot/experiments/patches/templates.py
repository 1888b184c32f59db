"""Read and write the lines of a Go template that holds YAML."""

import re
from collections.abc import Iterator, Sequence

from bot.experiments.patches.editing import indent_of
from bot.gotemplate.analysis import Place
from bot.gotemplate.symbols import Root, Table
from bot.model.rendering import ValuePath

CONTAINERS = re.compile(r"(?m)^( *)containers:")


def printing(lines: Sequence[str], column: int, field: str, expression: str, is_text: bool = False) -> list[str]:
    """The block that prints a value as that field, in the style of the template's other lines."""
    body = [f"{field}: {{{{ . | quote }}}}"] if is_text else [f"{field}:", f"  {to_yaml(lines, column + 2)}"]
    return [" " * column + line for line in (f"{{{{- with {expression} }}}}", *body, "{{- end }}")]


def to_yaml(lines: Sequence[str], column: int) -> str:
    piped = any(". | toYaml" in line for line in lines)
    return f"{{{{- {'. | toYaml' if piped else 'toYaml .'} | nindent {column} }}}}"


def value_expression(place: Place, path: ValuePath) -> str | None:
    """How the template reads that value of its own chart at that place. None where `.Values` is out of its reach."""
    named = {"": place.dot, **place.variables}
    direct = [name for name, symbol in named.items() if isinstance(symbol, Root)]
    nested = [
        f"{name}.{key}"
        for name, symbol in named.items()
        if isinstance(symbol, Table)
        for key, entry in symbol.entries.items()
        if isinstance(entry, Root) and isinstance(key, str)
    ]
    if not (direct or nested) or not all(re.fullmatch(r"[A-Za-z_]\w*", str(step)) for step in path):
        return None
    return ".".join([f"{(direct + nested)[0]}.Values", *map(str, path)])


def enclosing(lines: Sequence[str], at: int) -> Iterator[int]:
    """That line, if it is YAML, and each less indented line of YAML above it."""
    column = indent_of(lines[at]) + 1
    for number in range(at, -1, -1):
        line = lines[number]
        # A list may start in the column of its key.
        indent = indent_of(line) + line.lstrip().startswith("- ")
        if line.strip() and not line.lstrip().startswith(("{{", "#")) and (indent < column or number == at):
            column = indent
            yield number


def end_of_entry(lines: Sequence[str], first: int) -> int:
    """The line after the last one of the YAML entry that starts at `first`."""
    column, end = indent_of(lines[first]), first + 1
    for number in range(first + 1, len(lines)):
        line = lines[number]
        if line.strip() and (
            indent_of(line) > column or (indent_of(line) == column and line.lstrip().startswith("- "))
        ):
            end = number + 1
        elif re.search(rf"indent {column + 2}\b", line):
            return number + 1
        elif line.strip() and not re.match(r"\s*\{\{-?\s*(if|with)\b", line):
            break
    return end
