"""The workloads to which no value can give a node selector, or none tolerations. In doubt, a value can."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from bot.experiments.objects import parts_of
from bot.experiments.runner import VariantRunner
from bot.gotemplate.analysis import Place, TextSpan, Use
from bot.model.facts import Unplaceable
from bot.model.review import Location
from bot.placement.pod.workloads import Workload

_WORDS = {"nodeSelector": "nodeselector", "tolerations": "toleration"}
_CONTAINERS = re.compile(r"(?m)^( *)containers:")
# The names of values that may hold any part of a pod spec.
_OPEN_ENDED = re.compile(r"(?i)(spec|pod|template|scheduling|placement|overrides?|patch|merge|pod(config|options))$")
_LIST_KEY = re.compile(r" *(?!spec:)\w+:\s*$")
# A value that continues one of the pod spec's lists, whose items may stand in the column of its keys.
_MORE_ITEMS = re.compile(r"(?i)\.\w*(volumes|containers|sidecars|secrets|aliases)\b")
_CONTROL = re.compile(r"\s*(\{\{-?\s*(if|with|else|end|range)\b[^{]*)?")


def unplaceable(runner: VariantRunner, workloads: Sequence[Workload]) -> Iterator[Unplaceable]:
    """Those of the chart's own built-in workloads. An operator may place the pods of a custom resource in any way."""
    for workload in workloads:
        if not workload.native or "/charts/" in workload.template or not runner.analysis.complete:
            continue
        spans, uses, lines = parts_of(runner, workload)
        if not (fields := tuple(each for each in _WORDS if not _takes(runner, workload, each, spans, uses))):
            continue
        found = [
            (span, each, span.first + span.text.count("\n", 0, each.start()))
            for span in spans
            for each in _CONTAINERS.finditer(span.text)
        ]
        for span, match, line in [each for each in found if each[0].place.calls or each[2] in lines][:1]:
            template = span.place.template
            if template.file and not _takes_any_field(span.place, line, len(match[1]), uses):
                yield Unplaceable(workload, fields, Location(template.file, line))


def _takes(runner: VariantRunner, workload: Workload, field: str, spans: list[TextSpan], uses: list[Use]) -> bool:
    names = {*(step for path in {use.path for use in uses} for step in path), *runner.analysis.unresolved}
    if any(_WORDS[field] in str(each).lower() for each in names):
        return True
    if field == "tolerations" and any(not each.key and not each.effect for each in workload.placement.tolerations):
        return True  # it needs no more
    return any(
        span.is_action or _has_action(span, field) or runner.analysis.own_guards(span.place)
        for span in spans
        if field in span.text
    )


def _has_action(span: TextSpan, field: str) -> bool:
    """Whether an action prints a part of the field that the span names."""
    at = span.first - 1 + span.text.count("\n", 0, span.text.index(field))
    key, *below = span.place.template.text.split("\n")[at:]
    inside = re.compile(rf"\s*\{{\{{| {{{len(key) - len(key.lstrip())}}}[ -]")
    content = takewhile(inside.match, (line for line in below if not _CONTROL.fullmatch(line)))
    return f"{field}:" not in key or any("{{" in line for line in (key, *content))


def _takes_any_field(place: Place, containers: int, column: int, uses: list[Use]) -> bool:
    """Whether a value may be printed as entries of the pod spec, which has `containers` on that line and column."""
    text = place.template.text.split("\n")
    start = max((at for at, line in enumerate(text[:containers]) if line.strip() == "spec:"), default=0)
    lines = [
        line
        for above, line in pairwise(["", *takewhile(lambda line: line != "---", text[start:])])
        if not (_CONTROL.fullmatch(line) or _MORE_ITEMS.search(above + line if _CONTROL.fullmatch(above) else line))
    ]
    at_column = re.compile(rf"\s*\{{\{{.*indent {column}\b")
    entries = " ".join(line for above, line in pairwise(lines) if at_column.match(line) and not _LIST_KEY.match(above))
    if re.search(r"\b(toYaml|tpl|render)\b", entries):
        return True
    # A helper may print such a value there, or the whole pod spec may be merged with one.
    open_ended = any(
        use.is_guess or (use.printed and (not use.path or _OPEN_ENDED.search(str(use.path[-1])))) for use in uses
    )
    return open_ended and bool(entries or place.calls)
