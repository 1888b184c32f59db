"""Propose a patch that turns a constant in a template into a value with the same default."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from textwrap import dedent
from typing import Any, NamedTuple

from bot.experiments.patches.editing import Document, indent_of, with_property, with_value
from bot.experiments.runner import VariantRunner
from bot.git.tree import join
from bot.gotemplate.analysis import Place
from bot.gotemplate.symbols import Root, Table, paths
from bot.model.facts import Patch, ValuePath
from bot.model.review import Location
from bot.placement.workloads import Workload
from bot.support import values, yamlio
from bot.support.errors import FileError

_FIELD = re.compile(r" *(nodeSelector|nodeName|affinity|nodeAffinity|topologySpreadConstraints):")
_DICT = re.compile(r'\(dict(?: +"[^"]*" +"[^"]*")+\)')
_JSON_TYPES: dict[type, str] = {dict: "object", list: "array", str: "string"}
_COMMENTS: dict[type, str] = {
    dict: "Where the pods run. Set it to null to clear it; {} does not, because Helm merges maps.",
    list: "How the pods are spread. Set it to null or [] to clear it.",
    str: "Where the pods run. Set it to null to clear it.",
}


class _Rewrite(NamedTuple):
    first: int
    end: int
    name: str
    default: Any
    lines: list[str]  # with VALUE in place of the value's expression


def constant_to_value(runner: VariantRunner, workload: Workload, location: Location) -> tuple[Patch, ...]:
    """A patch for each values path that could hold the constant at that line, the most natural first."""
    places = [
        each.place
        for each in runner.analysis.spans
        if each.place.template.file == location.path and each.first <= location.line <= each.last
    ]
    place = next((each for each in places if each.top.name == workload.template), next(iter(places), None))
    root = place and _root_expression(place)
    patches = []
    with contextlib.suppress(FileError):
        document = Document(runner.tree.read(location.path))
        lines, rewrite = document.lines, next(_rewrites(document.lines, location.line - 1), None)
        if place is None or rewrite is None or root is None:
            return ()
        for path in _free_paths(runner, place, workload, rewrite.name):
            if declared := _declared(runner, place, path, rewrite.default):
                expression = ".".join([f"{root}.Values", *map(str, path)])
                body = [line.replace("VALUE", expression) for line in rewrite.lines]
                document.lines = [*lines[: rewrite.first], *body, *lines[rewrite.end :]]
                patches.append({location.path: document.to_bytes(), **declared})
    return tuple(patches)


def _rewrites(lines: list[str], at: int) -> Iterator[_Rewrite]:
    """The widest placement field around that line that is all constant; else the line alone."""
    for first in reversed(list(_enclosing(lines, at))):
        field, end = _FIELD.match(lines[first]), _end_of_entry(lines, first)
        block = dedent("\n".join(lines[first:end]))
        if field and "{{" not in block:
            name, column = field[1], indent_of(lines[first])
            default, margin = yamlio.load_all(block, name)[0][name], " " * column
            body = (
                [f"{name}: {{{{ . | quote }}}}"]
                if isinstance(default, str)
                else [f"{name}:", f"  {_to_yaml(lines, column + 2)}"]
            )
            remarks = [line.strip() for line in lines[first:end] if line.lstrip().startswith("#")]
            yield _Rewrite(
                first,
                end,
                name,
                default,
                [margin + line for line in (*remarks, "{{- with VALUE }}", *body, "{{- end }}")],
            )
    if literal := _DICT.search(lines[at]):
        words = re.findall(r'"([^"]*)"', literal[0])
        # A copy, since `merge` changes its first argument.
        line = lines[at].replace(literal[0], "(deepCopy (VALUE | default dict))")
        yield _Rewrite(at, at + 1, "nodeSelector", dict(zip(words[::2], words[1::2], strict=True)), [line])
    entry = re.match(r"""( *)["']?([\w./-]+)["']?(: +\S.*)""", lines[at])
    # With nothing around it, it is in a helper that holds only the selector's entries.
    around = [lines[first].strip() for first in _enclosing(lines, at)][1:]
    if entry and (not around or around[0].startswith("nodeSelector:")):
        margin, key, rest = entry.groups()
        if "{{" in rest:
            body = ["{{- if VALUE }}", f"{{{{ VALUE }}}}{rest}", "{{- end }}"]
            yield _Rewrite(at, at + 1, "nodeLabel", key, [margin + line for line in body])
        else:
            body = ["{{- with VALUE }}", _to_yaml(lines, len(margin)), "{{- end }}"]
            yield _Rewrite(
                at, at + 1, "nodeSelector", yamlio.load_all(lines[at], key)[0], [margin + line for line in body]
            )


def _enclosing(lines: list[str], at: int) -> Iterator[int]:
    """That line and each less indented one above it."""
    column = indent_of(lines[at]) + 1
    for number in range(at, -1, -1):
        line = lines[number]
        # A list may start in the column of its key.
        indent = indent_of(line) + line.lstrip().startswith("- ")
        if line.strip() and not line.lstrip().startswith(("{{", "#")) and (indent < column or number == at):
            column = indent
            yield number


def _end_of_entry(lines: list[str], first: int) -> int:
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


def _to_yaml(lines: list[str], column: int) -> str:
    piped = any(". | toYaml" in line for line in lines)
    return f"{{{{- {'. | toYaml' if piped else 'toYaml .'} | nindent {column} }}}}"


def _root_expression(place: Place) -> str | None:
    """The expression by which the template reaches the context that has `.Values` at that place."""
    named = {"": place.dot, **place.variables}
    direct = [name for name, symbol in named.items() if isinstance(symbol, Root)]
    nested = [
        f"{name}.{key}"
        for name, symbol in named.items()
        if isinstance(symbol, Table)
        for key, entry in symbol.entries.items()
        if isinstance(entry, Root) and isinstance(key, str)
    ]
    return next(iter(direct + nested), None)


def _free_paths(runner: VariantRunner, place: Place, workload: Workload, name: str) -> Iterator[ValuePath]:
    """Values paths that nothing reads yet. Those beside the values of the workload's own template come first."""
    scope, uses = place.top.scope, runner.full_analysis.uses
    own = {use.path[len(scope) :] for use in uses if use.place.top == place.top and use.path[: len(scope)] == scope}
    switched = Counter(path[:-1] for path in own if path[1:] and str(path[-1]) in ("enabled", "create", "replicas"))
    words = re.findall(r"[a-z][a-z0-9]*", workload.name.removeprefix("release-name").lower()) or [workload.kind.lower()]
    camel = words[0] + "".join(map(str.title, words[1:]))
    components = [
        path
        for path, _ in switched.most_common()
        if str(path[-1]).lower() in (*words, camel.lower()) or _guards(place, (*scope, *path))
    ]
    choices = [*((*each, name) for each in components), (name,), (camel, name), (camel + name[0].upper() + name[1:],)]
    for path in dict.fromkeys(choices):
        full = (*scope, *path)
        parent = values.get(runner.values, full[:-1])
        is_taken = values.get(runner.values, full) or any(use.path[: len(full)] == full for use in uses)
        if (
            not is_taken
            and (parent is None or isinstance(parent, dict))
            and all(re.fullmatch(r"[A-Za-z_]\w*", str(step)) for step in path)
        ):
            yield path


def _guards(place: Place, component: ValuePath) -> bool:
    return any(path[:-1] == component for guard in place.guards for path in paths(guard.condition))


def _declared(runner: VariantRunner, place: Place, path: ValuePath, default: Any) -> dict[str, bytes] | None:
    """The chart's values.yaml and schema with the new value."""
    if not place.top.file or type(default) not in _COMMENTS:
        return None
    folder = place.top.file.removesuffix("templates/" + place.top.name.split("/templates/", 1)[-1])
    file, schema = (runner.tree.resolve(join(folder, name)) or "" for name in ("values.yaml", "values.schema.json"))
    declared = with_value(
        runner.tree.read(file) if runner.tree.exists(file) else b"", file, path, default, _COMMENTS[type(default)]
    )
    if declared is None:
        return None
    patch = {file: declared}
    if runner.tree.exists(schema):
        kind = _JSON_TYPES[type(default)]
        patch[schema] = with_property(runner.tree.read(schema), schema, path, {"type": [kind, "null"]})
    return patch
