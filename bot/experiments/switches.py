"""Find the workloads that sit behind a switch which no values file turns on."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.experiments.fillers import with_required_values
from bot.experiments.modes import Mode, grouped, mode_for
from bot.experiments.runner import VariantRunner
from bot.gotemplate.conditions import Settings
from bot.gotemplate.walker import PLACES, pod_kinds
from bot.model.rendering import Template
from bot.placement.pod.workloads import Workload
from bot.support import parallel

_RENDERS = 24


class Hidden(NamedTuple):
    found: list[tuple[VariantRunner, Settings, list[Workload]]]  # the runner, its switches and the workloads they add
    untried: list[str]  # the templates whose switches were left when the search reached its limit


def hidden_workloads(runner: VariantRunner, seen: Sequence[Workload]) -> Hidden:
    known, hidden = {each.key for each in seen}, Hidden([], [])
    groups, renders = grouped(_switches(runner, seen)), 0
    while groups:
        hidden.untried.extend(template for _, members in groups[_RENDERS - renders :] for template, _ in members)
        groups = groups[: _RENDERS - renders]
        renders += len(groups)
        runners = parallel.each(lambda group: with_required_values(runner.switched(group[0])), groups)
        tried, groups = groups, []
        for (settings, members), switched in zip(tried, runners, strict=True):
            by_template: dict[str, list[Workload]] = {}
            for workload in switched.baseline.workloads:
                by_template.setdefault(workload.template, []).append(workload)
            for template, mode in members:
                if added := [each for each in by_template.get(template, ()) if each.key not in known]:
                    known.update(each.key for each in added)
                    hidden.found.append((switched, mode.settings, added))
            # One switch may fail the render, or hide what another brings out.
            left = [
                (template, mode)
                for template, mode in members
                if template not in by_template and mode.settings != settings
            ]
            half = (len(left) + 1) // 2
            groups += [group for part in (left[:half], left[half:]) for group in grouped(part) if group[0] != settings]
    return hidden


def _switches(runner: VariantRunner, seen: Sequence[Workload]) -> Iterator[tuple[str, Mode]]:
    """For each object with pods that the variant's values switch off: its template, and what switches it on."""
    shown = Counter(each.template for each in seen)
    for template in runner.templating.templates if runner.templating else ():
        if not _may_hide_workload(template, shown[template.name]):
            continue
        spans = runner.analysis.spans_of(template.name)
        for span in spans if any(PLACES.search(each.text) for each in spans) else ():
            if not span.is_action and pod_kinds(span.text) and (mode := mode_for(runner, span.place.guards)):
                yield template.name, mode


def _may_hide_workload(template: Template, shown: int) -> bool:
    """Whether the template may hold a workload that was not rendered. This spares small charts the analysis."""
    if "/templates/" not in template.name or "/tests/" in template.name:
        return False
    # A template without a kind of its own may get it from a helper.
    kinds = pod_kinds(template.text) if "kind:" in template.text else int("include" in template.text)
    return kinds > shown and bool(PLACES.search(template.text) or re.search(r"\b(include|template) ", template.text))
