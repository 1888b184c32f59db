"""Propose to turn a constant in a template into a value with the same default, and to add a value beside it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from textwrap import dedent
from typing import Any, NamedTuple

from bot.experiments.objects import parts_of
from bot.experiments.patches.editing import ValuesFile, indent_of
from bot.experiments.patches.templates import CONTAINERS, enclosing, end_of_entry, printing, to_yaml, value_expression
from bot.experiments.runner import VariantRunner
from bot.git import Changed
from bot.git.tree import is_within, join
from bot.gotemplate.analysis import Place
from bot.gotemplate.fields import empty_value
from bot.gotemplate.symbols import ANY, paths
from bot.model.patches import Entry, LineEdit, Proposal
from bot.model.rendering import ValuePath
from bot.placement.pod.workloads import Workload
from bot.sources.charts.index import ChartIndex
from bot.support import values, yamlio

_FIELD = re.compile(
    r" *(nodeSelector|nodeName|affinity|nodeAffinity|topologySpreadConstraints|tolerations|\w+ClassName):"
)
_DICT = re.compile(r'\(dict(?: +"[^"]*" +"[^"]*")+\)')
_NOT_OF_PODS = frozenset(("service", "serviceAccount", "ingress", "image", "rbac", "resources"))
_EXPRESSION = "\0"  # stands for the value's expression until its path is chosen
_COMMENTS: dict[type, str] = {
    dict: "Where the pods run. Set it to null to clear it; {} does not, because Helm merges maps.",
    list: "How the pods are spread. Set it to null or [] to clear it.",
    str: "Where the pods run. Set it to null to clear it.",
}
_CLASS_COMMENT = "The name of a class that the cluster has. Set it to null to name none."
_NEW_COMMENTS = {
    "nodeSelector": "The labels that a node must have to run the pods.",
    "tolerations": "The taints that the pods tolerate.",
    "affinity": "The affinity and anti-affinity of the pods.",
}
_VOLUME_COMMENT = "The nodes that have the volume's disk. Replace the terms to move it; a local volume must have some."
_AFFINITY_COMMENT = "Where the selector is cleared, use this to keep the privileged pods off control-plane nodes."


class _Rewrite(NamedTuple):
    first: int
    end: int
    name: str
    default: Any
    lines: list[str]
    is_whole_field: bool = False


def constant_to_value(
    runner: VariantRunner, workload: Workload | None, document: ValuesFile, at: int
) -> Iterator[Proposal]:
    """A proposal for each values path that could hold the constant on that line, the most natural first."""
    place, is_own = _place_at(runner, workload, document.file, at)
    rewrite = next(_rewrites(document.lines, at), None)
    if place is None or not place.top.file or rewrite is None or type(rewrite.default) not in _COMMENTS:
        return
    if _is_shared(runner, place):
        yield from _with_inline_default(runner, workload, place, document, rewrite)
        return
    file = join(_folder(place), "values.yaml")
    comment = _CLASS_COMMENT if rewrite.name.endswith("ClassName") else _COMMENTS[type(rewrite.default)]
    comment = _VOLUME_COMMENT if workload and workload.is_volume else comment
    for path in _paths(runner, place, workload, rewrite.name, is_own):
        if not (expression := value_expression(place, path)) or not _is_free(runner, place, path):
            continue
        lines = [line.replace(_EXPRESSION, expression) for line in rewrite.lines]
        entries = [Entry(file, path, rewrite.default, comment, declares=True)]
        affinity = (*path[:-1], "affinity")
        if rewrite.is_whole_field and _needs_affinity(runner, workload) and _is_free(runner, place, affinity):
            column = indent_of(document.lines[rewrite.first])
            lines += printing(document.lines, column, "affinity", value_expression(place, affinity) or "")
            entries.append(Entry(file, affinity, {}, _AFFINITY_COMMENT, declares=True))
        yield Proposal((LineEdit(document.file, rewrite.first, rewrite.end, tuple(lines)),), tuple(entries))


def placement_values(
    runner: VariantRunner, workload: Workload, document: ValuesFile, at: int, fields: tuple[str, ...]
) -> Iterator[Proposal]:
    """A proposal for each section that could hold new values for the pod whose `containers` are on that line."""
    place, is_own = _place_at(runner, workload, document.file, at)
    if place is None or not place.top.file or _is_shared(runner, place):
        return
    spans, uses, _ = parts_of(runner, workload)
    has_affinity = any("ffinity" in str(each) for each in (*(span.text for span in spans), *(use.path for use in uses)))
    column, file = indent_of(document.lines[at]), join(_folder(place), "values.yaml")
    for *section, last in _paths(runner, place, workload, "nodeSelector", is_own):
        edits, entries, added = [], [], []
        for field in fields if has_affinity else (*fields, "affinity"):
            path = (*section, field)
            expression = value_expression(place, path)
            if last != "nodeSelector" or not expression or not _is_free(runner, place, path):
                break
            default = empty_value(field)
            if constant := _constant_beside(document.lines, at, field):
                lines = tuple(line.replace(_EXPRESSION, expression) for line in constant.lines)
                edits.append(LineEdit(document.file, constant.first, constant.end, lines))
                default = constant.default
            else:
                added += printing(document.lines, column, field, expression)
            entries.append(Entry(file, path, default, _NEW_COMMENTS[field], declares=True))
        else:
            yield Proposal((*edits, LineEdit(document.file, at, at, tuple(added))), tuple(entries))


def _constant_beside(lines: list[str], at: int, field: str) -> _Rewrite | None:
    """The rewrite of that field, if the pod spec around that line has it as a constant."""
    spec = next(islice(enclosing(lines, at), 1, None), None)
    key = " " * indent_of(lines[at]) + f"{field}:"
    for number in range(spec + 1 if spec is not None else 0, len(lines)):
        if lines[number].startswith("---"):
            break
        if lines[number].startswith(key):
            return next((each for each in _rewrites(lines, number) if each.name == field), None)
    return None


def _place_at(runner: VariantRunner, workload: Workload | None, file: str, at: int) -> tuple[Place | None, bool]:
    """How the workload's template reaches that line, and whether no other template does."""
    spans = runner.analysis.spans
    places = [each.place for each in spans if each.place.template.file == file and each.first <= at + 1 <= each.last]
    place = next((each for each in places if workload and each.top.name == workload.template), next(iter(places), None))
    return place, len({each.top for each in places}) == 1


def affinity_value(runner: VariantRunner, workload: Workload, section: ValuePath) -> Iterator[Proposal]:
    """A proposal to print a new value, `affinity` in that section, above the containers of the workload's pod."""
    for span in runner.analysis.spans_of(workload.template) if _needs_affinity(runner, workload) else ():
        place, found = span.place, None if span.is_action else CONTAINERS.search(span.text)
        file, path = place.template.file, (*section[len(place.top.scope) :], "affinity")
        if not (found and file and place.top.file and _is_free(runner, place, path)) or _is_shared(runner, place):
            continue
        if expression := value_expression(place, path):
            at = span.first - 1 + span.text.count("\n", 0, found.start())
            block = printing(ValuesFile(runner.tree, file).lines, len(found[1]), "affinity", expression)
            entry = Entry(join(_folder(place), "values.yaml"), path, {}, _AFFINITY_COMMENT, declares=True)
            yield Proposal((LineEdit(file, at, at, tuple(block)),), (entry,))


def _with_inline_default(
    runner: VariantRunner, workload: Workload | None, place: Place, document: ValuesFile, rewrite: _Rewrite
) -> Iterator[Proposal]:
    """Proposals for a library. Its own values.yaml is not its users', so the default has to stay in the template."""
    column = indent_of(document.lines[rewrite.first])
    for name in (rewrite.name, f"pod{rewrite.name[0].upper()}{rewrite.name[1:]}"):
        if (expression := value_expression(place, (name,))) and _is_free(runner, place, (name,)):
            given = f'hasKey {expression.removesuffix(f".{name}")} "{name}"'
            choice = f"(ternary {expression} {_literal(rewrite.default)} ({given}))"
            empty = json.dumps(type(rewrite.default)())
            remark = f"{{{{- /* Set {name} to replace this default, or to {empty} to clear it. */}}}}"
            lines = [" " * column + remark, *(line.replace(_EXPRESSION, choice) for line in rewrite.lines)]
            if rewrite.is_whole_field and _needs_affinity(runner, workload) and _is_free(runner, place, ("affinity",)):
                lines += printing(document.lines, column, "affinity", value_expression(place, ("affinity",)) or "")
            yield Proposal((LineEdit(document.file, rewrite.first, rewrite.end, tuple(lines)),), is_shared=True)


def _literal(value: Any) -> str:
    """The value as an argument in a Go template."""
    if isinstance(value, dict):
        return f"({' '.join(['dict', *(_literal(each) for entry in value.items() for each in entry)])})"
    return f"({' '.join(['list', *map(_literal, value)])})" if isinstance(value, list) else json.dumps(value)


def _folder(place: Place) -> str:
    """The folder of the chart whose template leads to that place."""
    return (place.top.file or "").removesuffix("templates/" + place.top.name.split("/templates/", 1)[-1]).rstrip("/")


def _is_shared(runner: VariantRunner, place: Place) -> bool:
    """Whether the place is in a file outside the chart that other charts use too."""
    file = place.template.file
    if not file or is_within(file, _folder(place)):
        return False
    charts, changed = ChartIndex(runner.tree), Changed([file])
    return sum(charts.is_affected(each, changed) for each in charts.directories if not charts.is_library(each)) > 1


def _needs_affinity(runner: VariantRunner, workload: Workload | None) -> bool:
    """Whether a privileged pod would have no way to stay off control-plane nodes once its selector is cleared."""
    return (
        workload is not None
        and workload.privileged
        and not any("affinity:" in each.text for each in runner.analysis.spans_of(workload.template))
    )


def _rewrites(lines: list[str], at: int) -> Iterator[_Rewrite]:
    """Rewrites of the widest placement field around that line that is all constant, and then of the line alone."""
    for first in reversed(list(enclosing(lines, at))):
        field, end = _FIELD.match(lines[first]), end_of_entry(lines, first)
        block = dedent("\n".join(lines[first:end]))
        if field and "{{" not in block:
            name, column = field[1], indent_of(lines[first])
            default = yamlio.load_all(block, name)[0][name]
            remarks = [" " * column + line.strip() for line in lines[first:end] if line.lstrip().startswith("#")]
            body = printing(lines, column, name, _EXPRESSION, is_text=isinstance(default, str))
            yield _Rewrite(first, end, name, default, remarks + body, name in ("nodeSelector", "nodeName"))
    if literal := _DICT.search(lines[at]):
        words = re.findall(r'"([^"]*)"', literal[0])
        # A copy, since `merge` changes its first argument.
        line = lines[at].replace(literal[0], f"(deepCopy ({_EXPRESSION} | default dict))")
        yield _Rewrite(at, at + 1, "nodeSelector", dict(zip(words[::2], words[1::2], strict=True)), [line])
    entry = re.match(r"""( *)["']?([\w./-]+)["']?(: +\S.*)""", lines[at])
    # With nothing around it, it is in a helper that holds only the selector's entries.
    around = [lines[first].strip() for first in enclosing(lines, at)][1:]
    if entry and (not around or around[0].startswith("nodeSelector:")):
        margin, key, rest = entry.groups()
        if "{{" in rest:
            body = [f"{{{{- if {_EXPRESSION} }}}}", f"{{{{ {_EXPRESSION} }}}}{rest}", "{{- end }}"]
            yield _Rewrite(at, at + 1, "nodeLabel", key, [margin + line for line in body])
        else:
            body = [f"{{{{- with {_EXPRESSION} }}}}", to_yaml(lines, len(margin)), "{{- end }}"]
            default = yamlio.load_all(lines[at], key)[0]
            yield _Rewrite(at, at + 1, "nodeSelector", default, [margin + line for line in body])


def _paths(runner: VariantRunner, place: Place, workload: Workload | None, name: str, is_own: bool) -> list[ValuePath]:
    """Paths for the new value. `is_own` says that the constant serves one template, and so one component."""
    chart, stem = place.top.name.partition("/")[0], place.top.name.rpartition("/")[2].partition(".")[0]
    own_name = workload.name.removeprefix("release-name").removeprefix(f"-{chart}-") if workload else stem
    words = re.findall(r"[a-z][a-z0-9]*", own_name.lower()) or [workload.kind.lower() if workload else "storage"]
    camel = words[0] + "".join(map(str.title, words[1:]))
    sections = _sections(runner, place, {*words, camel.lower()}, is_own)
    pods = {span.place.top for span in runner.analysis.spans if "containers:" in span.text}
    has_siblings = is_own and any(
        "/tests/" not in each.name and each.scope == place.top.scope for each in pods - {place.top}
    )
    # A top-level value that steers one pod among several would mislead.
    own: list[ValuePath] = [(camel, name), (name,)] if has_siblings else [(name,), (camel, name)]
    return list(dict.fromkeys([*((*each, name) for each in sections), *own, (camel + name[0].upper() + name[1:],)]))


def _sections(runner: VariantRunner, place: Place, names: set[str], is_own: bool) -> list[ValuePath]:
    """The sections of the values that are the workload's: named after it, or holding the switch that turns it on."""
    scope = place.top.scope
    read = Counter(
        use.path[len(scope) : end]
        for use in runner.analysis.uses_of(place.top.name)
        for end in range(len(scope) + 1, len(use.path))
        if use.path[: len(scope)] == scope and ANY not in use.path[:end] and use.path[0] != "global"
    )
    switches = [path[len(scope) : -1] for guard in place.guards if guard.holds for path in paths(guard.condition)]
    everyone = is_own or all(
        any(path[len(scope) : -1] in switches for guard in span.place.guards for path in paths(guard.condition))
        for span in runner.analysis.spans
        if span.place.template is place.template and span.place.calls == place.calls
    )
    named = [each for each, _ in read.most_common() if is_own and str(each[-1]).lower() in names]
    found = [*named, *(each for each in reversed(switches) if each in read and everyone)]
    return [each for each in found if _NOT_OF_PODS.isdisjoint(each)]


def _is_free(runner: VariantRunner, place: Place, path: ValuePath) -> bool:
    """Whether no template reads that path, and the values have room for it."""
    full = (*place.top.scope, *path)
    parent = values.get(runner.values, full[:-1])
    is_read = any(use.path[: len(full)] == full for use in runner.full_analysis.uses)
    return not is_read and not values.get(runner.values, full) and (parent is None or isinstance(parent, dict))
