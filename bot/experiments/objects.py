"""Which parts of a chart's templates make one workload's object, where a template makes several, and which values."""

import re
from itertools import pairwise

from bot.experiments.runner import VariantRunner
from bot.gotemplate.analysis import Place, TemplateAnalysis, TextSpan, Use
from bot.placement.pod.workloads import Workload
from bot.support.memo import memoized


def parts_of(runner: VariantRunner, workload: Workload) -> tuple[list[TextSpan], list[Use], range]:
    """The text and the uses of values that go into the workload's object, and its lines in its template."""
    twins = [
        each.key
        for each in runner.baseline.workloads
        if (each.template, each.kind) == (workload.template, workload.kind)
    ]
    position = twins.index(workload.key) if workload.key in twins else None
    return _parts(runner.analysis, workload.template, workload.kind, position, len(twins))


@memoized
def _parts(
    analysis: TemplateAnalysis, template: str, kind: str, position: int | None, count: int
) -> tuple[list[TextSpan], list[Use], range]:
    """Those of the object at that position among the `count` of its kind that the template makes."""
    spans, uses = analysis.spans_of(template), analysis.uses_of(template)
    text = spans[0].place.top.text.split("\n") if spans else []
    cuts = [0, *(at for at, line in enumerate(text) if line.startswith("---")), len(text)]
    stated = re.compile(rf"kind: *[\"']?{kind}\b")
    documents = [range(first + 1, end + 1) for first, end in pairwise(cuts) if any(map(stated.match, text[first:end]))]
    lines = documents[position] if position is not None and len(documents) == count else range(1, len(text) + 1)
    if len(lines) == len(text):
        return list(spans), list(uses), lines
    whole = "\n".join(text)

    def is_inside(place: Place, first: int, last: int) -> bool:
        if not place.calls:
            return first < lines.stop and last >= lines.start
        # A helper is followed once for a template, so one that another helper calls may be any object's.
        return (
            len(place.calls) > 1 or place.calls[0] not in whole or any(place.calls[0] in text[at - 1] for at in lines)
        )

    own_spans = [each for each in spans if is_inside(each.place, each.first, each.last)]
    return own_spans, [each for each in uses if is_inside(each.place, each.line, each.line)], lines


def section_of(runner: VariantRunner, workload: Workload) -> str:
    """The top-level section that the workload is named after and reads, or an empty string."""
    name = _letters(workload.name)
    read = {str(use.path[0]) for use in runner.analysis.uses_of(workload.template) if len(use.path) > 1}
    return max((each for each in sorted(read) if _letters(each) and name.endswith(_letters(each))), key=len, default="")


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
