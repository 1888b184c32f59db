"""Propose to turn a constant in a template into a value with the same default."""

import re
from collections import Counter
from collections.abc import Iterator
from textwrap import dedent
from typing import Any, NamedTuple

from bot.experiments.patches.editing import Document, indent_of
from bot.experiments.patches.templates import enclosing, end_of_entry, printing, to_yaml, value_expression
from bot.experiments.runner import VariantRunner
from bot.git.tree import join
from bot.gotemplate.analysis import Place
from bot.gotemplate.symbols import ANY, paths
from bot.model.facts import ValuePath
from bot.model.patches import Entry, LineEdit, Proposal
from bot.placement.workloads import Workload
from bot.support import values, yamlio

_FIELD = re.compile(r" *(nodeSelector|nodeName|affinity|nodeAffinity|topologySpreadConstraints):")
_DICT = re.compile(r'\(dict(?: +"[^"]*" +"[^"]*")+\)')
_EXPRESSION = "\0"  # stands for the value's expression until its path is chosen
_COMMENTS: dict[type, str] = {
    dict: "Where the pods run. Set it to null to clear it; {} does not, because Helm merges maps.",
    list: "How the pods are spread. Set it to null or [] to clear it.",
    str: "Where the pods run. Set it to null to clear it.",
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


def constant_to_value(runner: VariantRunner, workload: Workload, document: Document, at: int) -> Iterator[Proposal]:
    """A proposal for each values path that could hold the constant on that line, the most natural first."""
    places = [
        span.place
        for span in runner.analysis.spans
        if span.place.template.file == document.file and span.first <= at + 1 <= span.last
    ]
    place = next((each for each in places if each.top.name == workload.template), next(iter(places), None))
    rewrite = next(_rewrites(document.lines, at), None)
    if place is None or not place.top.file or rewrite is None or type(rewrite.default) not in _COMMENTS:
        return
    folder = place.top.file.removesuffix("templates/" + place.top.name.split("/templates/", 1)[-1])
    file = runner.tree.resolve(join(folder, "values.yaml")) or ""
    comment = _VOLUME_COMMENT if workload.is_volume else _COMMENTS[type(rewrite.default)]
    for path in _paths(runner, place, workload, rewrite.name, {each.top for each in places} == {place.top}):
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


def _needs_affinity(runner: VariantRunner, workload: Workload) -> bool:
    """Whether a privileged pod would have no way to stay off control-plane nodes once its selector is cleared."""
    return workload.privileged and not any(
        "affinity:" in each.text for each in runner.analysis.spans_of(workload.template)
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


def _paths(runner: VariantRunner, place: Place, workload: Workload, name: str, is_own: bool) -> list[ValuePath]:
    """Paths for the new value. `is_own` says that the constant serves one template, and so one component."""
    words = re.findall(r"[a-z][a-z0-9]*", workload.name.removeprefix("release-name").lower()) or [workload.kind.lower()]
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
    return [*named, *(each for each in reversed(switches) if each in read and everyone)]


def _is_free(runner: VariantRunner, place: Place, path: ValuePath) -> bool:
    """Whether no template reads that path, and the values have room for it."""
    full = (*place.top.scope, *path)
    parent = values.get(runner.values, full[:-1])
    is_read = any(use.path[: len(full)] == full for use in runner.full_analysis.uses)
    return not is_read and not values.get(runner.values, full) and (parent is None or isinstance(parent, dict))
