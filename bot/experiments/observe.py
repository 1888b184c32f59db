"""Render every variant of a source and run the experiments on it. Clusters play no part yet."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType
from typing import Any, NamedTuple

from bot.experiments.causes.classes import class_origins, constant_classes
from bot.experiments.causes.origins import Origins, trace_origins
from bot.experiments.effective import without_test_settings
from bot.experiments.fillers import with_fillers
from bot.experiments.runner import VariantRunner
from bot.experiments.switches import hidden_workloads
from bot.experiments.values.faults import probe_values, read_values, unmatched_patches
from bot.experiments.values.overrides import kept_defaults
from bot.experiments.values.unplaceable import unplaceable
from bot.experiments.versions import versioned_labels
from bot.git import Tree
from bot.gotemplate import conditions
from bot.gotemplate.slips import at_opening_line
from bot.model.facts import AnyFacts, Evidence, Experiment, Facts, FactsKey
from bot.model.rendering import RenderFailure, Rendering, Variant
from bot.model.review import Values
from bot.placement import KUBERNETES
from bot.placement.pod.workloads import Workload
from bot.sources.base import Source
from bot.sources.contents import contents_of
from bot.support import limits, parallel, values
from bot.support.errors import FileError
from bot.support.memo import Memo


class Observation(NamedTuple):
    """The facts of each variant and then of each switch that brings out more workloads, with the runner of each."""

    variants: tuple[AnyFacts, ...] = ()
    runners: Mapping[FactsKey, VariantRunner] = MappingProxyType({})


class _Traced(NamedTuple):
    runner: VariantRunner
    workloads: Sequence[Workload]
    origins: Origins
    switch: str = ""
    untried: tuple[str, ...] = ()


def observe(
    source: Source,
    tree: Tree,
    name: str,
    portable_labels: tuple[str, ...],
    experiments: Collection[Experiment],
    tried: Values,
    twins: Memo,
) -> Observation:
    """`name` is the source's at head. `tried` are values to lay over every variant. Both sides share `twins`."""
    runners = _rendered(source, tree, tried, twins, Experiment.VALUES in experiments and source.owns_defaults())
    if any(each.variant.scheduler != KUBERNETES for each in runners):
        plain = {each: _as_rendered(each.variant, each.baseline, name) for each in runners}
        return Observation(tuple(plain.values()), {facts.key: each for each, facts in plain.items()})
    alone = {runner.variant.name: _failure_of(runner) for runner in runners}
    runners = with_fillers(_with_alternatives(runners))
    complete = [runner for runner in runners if not (runner.baseline.failure or runner.baseline.partial)]
    traced, probed = parallel.both(
        lambda: _traced(runners, portable_labels, source.is_portable() and Experiment.CAUSES in experiments),
        lambda: probe_values(complete if Experiment.VALUES in experiments else []),
    )

    def facts_of(each: _Traced) -> Facts:
        runner, rendering = each.runner, each.runner.baseline
        kept = kept_defaults(runner) if runner in complete and Experiment.OVERRIDES in experiments else ()
        own_faults = (fault for at, fault in probed.faults if at is runner)
        contents = runner.once("contents", lambda: contents_of(source, rendering, tree))
        keys = {workload.key for workload in each.workloads}
        added = tuple(workload for workload in contents.workloads if workload.key in keys) or tuple(each.workloads)
        effective = () if each.switch else without_test_settings(runner, contents.installed)
        own = contents.state.running(effective)
        traces_classes = runner in complete and source.is_portable() and Experiment.CLASSES in experiments
        classes = class_origins(runner, own) if traces_classes else {}
        is_offered = (
            source.is_portable() and Experiment.VALUES in experiments and not (rendering.failure or rendering.partial)
        )
        return Facts(
            variant=runner.variant,
            workloads=added if each.switch else contents.workloads,
            effective_workloads=effective,
            evidence=Evidence(
                origins=each.origins,
                value_faults=(*own_faults, *unmatched_patches(rendering)),
                kept_defaults=tuple(kept),
                class_origins=classes,
                constant_classes=tuple(constant_classes(runner, own, classes)) if traces_classes else (),
                reach=probed.reach,
                read_values=read_values(runner) if is_offered else None,
                unplaceable=tuple(unplaceable(runner, each.workloads)) if is_offered else (),
                is_own_chart=source.owns_defaults(),
                source_faults=tuple(fault for _, fault in probed.faults),
                versioned_labels=frozenset(versioned_labels(runner)),
                untried_switches=each.untried,
                other_workloads=tuple(one for other in traced if other is not each for one in other.workloads),
            ),
            portable_labels=portable_labels,
            source=name,
            switch=each.switch,
            failure=_failure_of(runner),
            failure_alone=alone.get(runner.variant.name),
            filled=() if each.switch else tuple(sorted(map(values.dotted, runner.fillers))),
            skipped=rendering.skipped,
            partial=rendering.partial,
            assumed=rendering.assumed,
            own=own,
        )

    variants = tuple(map(facts_of, traced))
    return Observation(variants, {facts.key: each.runner for facts, each in zip(variants, traced, strict=True)})


def _failure_of(runner: VariantRunner) -> RenderFailure | None:
    failure = runner.baseline.failure
    with suppress(FileError):  # a values file is what fails
        if failure and runner.templating:
            return at_opening_line(failure, runner.templating.templates)
    return failure


def _as_rendered(variant: Variant, rendering: Rendering[Any], source: str) -> AnyFacts:
    """The facts of another scheduler's variant, which has no experiments and adds nothing to a cluster's state."""
    workloads, failure = rendering.workloads, rendering.failure
    facts = Facts(variant, workloads, workloads, source=source, failure=failure, failure_alone=failure)
    return replace(facts, skipped=rendering.skipped, partial=rendering.partial)


def _rendered(source: Source, tree: Tree, tried: Values, twins: Memo, is_analysed: bool) -> list[VariantRunner]:
    memo = Memo()
    runners = [VariantRunner(source, tree, variant, memo, tried, twins=twins) for variant in source.variants()]
    for runner in runners[limits.VARIANTS :]:
        runner.refuse(RenderFailure(f"the source has more variants than the limit of {limits.VARIANTS}"))
    parallel.both(
        lambda: parallel.each(lambda runner: runner.baseline, runners),
        lambda: _analyse_ahead(runners[0]) if runners and is_analysed else None,
    )
    return runners


def _analyse_ahead(runner: VariantRunner) -> None:
    """Follow the templates while Helm renders, since no experiment can start before."""
    with suppress(FileError):  # the render reports it
        _ = runner.analysis


def _with_alternatives(runners: list[VariantRunner]) -> list[VariantRunner]:
    """The runners, each that fails replaced by another way to render its variant if there is one."""
    working = [runner.variant for runner in runners if not runner.baseline.failure]

    def first_working(runner: VariantRunner) -> VariantRunner:
        others = runner.source.alternatives(runner.variant, working) if runner.baseline.failure else ()
        return next((each for each in map(runner.of_variant, others) if not each.baseline.failure), runner)

    if len(working) == len(runners):
        return runners
    return parallel.each(first_working, runners[: limits.VARIANTS]) + runners[limits.VARIANTS :]


def _traced(runners: list[VariantRunner], portable_labels: tuple[str, ...], is_wanted: bool) -> list[_Traced]:
    """The workloads of each variant and behind each switch, with the origins of their site-specific constraints."""
    if not is_wanted:
        return [_Traced(runner, runner.baseline.workloads, {}) for runner in runners]
    known: Origins = {}

    def trace(runner: VariantRunner, workloads: Sequence[Workload], switch: str = "") -> _Traced:
        return _Traced(runner, workloads, trace_origins(runner, workloads, portable_labels, known), switch)

    real = {each: trace(each, each.baseline.workloads) for each in sorted(runners, key=lambda each: each.variant.bound)}
    working = [each for each in runners if not each.baseline.failure]
    searched = [each for each in working if not each.variant.bound] or working
    first = next((each for each in searched if not each.baseline.partial), None)
    seen = [each for runner in searched for each in runner.baseline.workloads]
    hidden, untried = hidden_workloads(first, seen) if first else ([], [])
    return [
        *(real[runner]._replace(untried=tuple(untried) if runner is first else ()) for runner in runners),
        *(trace(runner, added, conditions.describe(switches)) for runner, switches, added in hidden),
    ]
