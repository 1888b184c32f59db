"""Render every variant of a source and gather the evidence on it. Clusters play no part yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bot.experiments.causes.origins import origins_of
from bot.experiments.effective import effective_workloads
from bot.experiments.runner import VariantRunner
from bot.experiments.switches import hidden_workloads
from bot.experiments.values.faults import value_faults
from bot.experiments.values.overrides import kept_defaults
from bot.git import Tree
from bot.gotemplate import conditions
from bot.model.facts import Evidence, Facts, FileRole, Origin, RenderFailure, ValueFault
from bot.placement.constraints import Requirement
from bot.placement.labels import site_specific
from bot.placement.workloads import Workload
from bot.sources.base import Source
from bot.support import limits, parallel
from bot.support.memo import Memo

Origins = dict[tuple[str, Requirement], Origin]


@dataclass(frozen=True)
class View:
    """A facts, and the runner that can still answer questions about it."""

    facts: Facts
    runner: VariantRunner


def observe(source: Source, tree: Tree, portable_labels: tuple[str, ...], muted: frozenset[str]) -> list[View]:
    """A view of each variant, and then one for each switch that brings out more workloads."""
    runners = _rendered(source, tree)
    alone = {runner.variant.name: runner.baseline.failure for runner in runners}
    runners = _rescued(runners)
    working = [runner for runner in runners if not runner.baseline.failure]
    complete = [runner for runner in working if not runner.baseline.partial]
    faults: dict[VariantRunner, list[ValueFault]] = {runner: [] for runner in runners}
    known: Origins = {}

    def probe() -> list[View]:
        for runner, fault in value_faults(complete) if complete and "ignored-value" not in muted else ():
            faults[runner].append(fault)
        return []

    def view(runner: VariantRunner, workloads: Sequence[Workload], switch: str = "") -> View:
        origins = _origins(runner, workloads, portable_labels, known) if source.is_portable() else {}
        facts = Facts(
            variant=runner.variant,
            workloads=tuple(workloads),
            effective_workloads=() if switch else effective_workloads(runner),
            evidence=Evidence(
                origins, kept_defaults=() if switch or runner not in complete else tuple(kept_defaults(runner))
            ),
            portable_labels=portable_labels,
            muted=muted,
            switch=switch,
            failure=runner.baseline.failure,
            failure_alone=alone.get(runner.variant.name),
        )
        return View(facts, runner)

    def trace() -> list[View]:
        views = {
            runner: view(runner, runner.baseline.workloads)
            for runner in sorted(runners, key=lambda each: each.variant.bound)
        }
        seen = [workload for runner in working if not runner.variant.bound for workload in runner.baseline.workloads]
        first = next((runner for runner in complete if not runner.variant.bound and source.is_portable()), None)
        hidden = hidden_workloads(first, seen) if first else ()
        return [
            *map(views.__getitem__, runners),
            *(view(runner, added, conditions.describe(switches)) for runner, switches, added in hidden),
        ]

    steps: tuple[Callable[[], list[View]], ...] = (trace, probe)
    views = parallel.each(lambda step: step(), steps)[0]
    return [_with_faults(each, faults.get(each.runner)) for each in views]


def _with_faults(view: View, faults: list[ValueFault] | None) -> View:
    evidence = replace(view.facts.evidence, value_faults=tuple(faults or ()))
    return View(replace(view.facts, evidence=evidence), view.runner)


def _rendered(source: Source, tree: Tree) -> list[VariantRunner]:
    memo = Memo()
    runners = [VariantRunner(source, tree, variant, memo) for variant in source.variants()]
    for runner in runners[limits.VARIANTS :]:
        runner.refuse(RenderFailure(f"the source has more variants than the limit of {limits.VARIANTS}"))
    parallel.each(lambda runner: runner.baseline, runners)
    return runners


def _rescued(runners: list[VariantRunner]) -> list[VariantRunner]:
    """Each that fails is replaced by another way to render its variant, if there is one."""
    working = [runner.variant for runner in runners if not runner.baseline.failure]

    def rescued(runner: VariantRunner) -> VariantRunner:
        others = runner.source.alternatives(runner.variant, working) if runner.baseline.failure else ()
        tried = (VariantRunner(runner.source, runner.tree, variant, runner.memo) for variant in others)
        return next((each for each in tried if not each.baseline.failure), runner)

    if len(working) == len(runners):
        return runners
    return parallel.each(rescued, runners[: limits.VARIANTS]) + runners[limits.VARIANTS :]


def _origins(
    runner: VariantRunner, workloads: Sequence[Workload], portable: tuple[str, ...], known: Origins
) -> Origins:
    """`known` holds what the chart was seen to impose in earlier variants, which need not be traced again."""
    found: Origins = {}
    for workload in workloads:
        keys = [(workload.key, requirement) for _, requirement in site_specific(workload.placement, portable)]
        if any(key not in known for key in keys):
            found |= {(workload.key, each): origin for each, origin in origins_of(runner, workload, portable).items()}
        found |= {key: known[key] for key in keys if key in known}
    known |= {key: origin for key, origin in found.items() if origin.role in (FileRole.TEMPLATE, FileRole.DEFAULTS)}
    return found
