"""Render every variant of a source and gather the evidence on it. Clusters play no part yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bot.experiments.causes.origins import origins_of
from bot.experiments.effective import judged_workloads
from bot.experiments.runner import Bench
from bot.experiments.switches import hidden_workloads
from bot.experiments.values.faults import value_faults
from bot.experiments.values.overrides import kept_defaults
from bot.git import Tree
from bot.gotemplate import conditions
from bot.model.scene import Evidence, FileRole, Origin, RenderFailure, Scene, ValueFault
from bot.placement.constraints import Requirement
from bot.placement.labels import site_specific
from bot.placement.workloads import Workload
from bot.sources.base import Source
from bot.support import limits, parallel
from bot.support.memo import Memo

Origins = dict[tuple[str, Requirement], Origin]


@dataclass(frozen=True)
class View:
    """A scene, and the bench that can still answer questions about it."""

    scene: Scene
    bench: Bench


def survey(source: Source, tree: Tree, portable_labels: tuple[str, ...], muted: frozenset[str]) -> list[View]:
    """A view of each variant, and then one for each switch that brings out more workloads."""
    benches = _rendered(source, tree)
    alone = {bench.variant.name: bench.baseline.failure for bench in benches}
    benches = _rescued(benches)
    working = [bench for bench in benches if not bench.baseline.failure]
    complete = [bench for bench in working if not bench.baseline.partial]
    faults: dict[Bench, list[ValueFault]] = {bench: [] for bench in benches}
    known: Origins = {}

    def probe() -> list[View]:
        for bench, fault in value_faults(complete) if complete and "ignored-value" not in muted else ():
            faults[bench].append(fault)
        return []

    def view(bench: Bench, workloads: Sequence[Workload], switch: str = "") -> View:
        origins = _origins(bench, workloads, portable_labels, known) if source.is_portable() else {}
        scene = Scene(
            variant=bench.variant,
            workloads=tuple(workloads),
            judged=() if switch else judged_workloads(bench),
            evidence=Evidence(
                origins, kept_defaults=() if switch or bench not in complete else tuple(kept_defaults(bench))
            ),
            portable_labels=portable_labels,
            muted=muted,
            switch=switch,
            failure=bench.baseline.failure,
            failure_alone=alone.get(bench.variant.name),
        )
        return View(scene, bench)

    def trace() -> list[View]:
        views = {
            bench: view(bench, bench.baseline.workloads)
            for bench in sorted(benches, key=lambda each: each.variant.bound)
        }
        seen = [workload for bench in working if not bench.variant.bound for workload in bench.baseline.workloads]
        first = next((bench for bench in complete if not bench.variant.bound and source.is_portable()), None)
        hidden = hidden_workloads(first, seen) if first else ()
        return [
            *map(views.__getitem__, benches),
            *(view(bench, added, conditions.describe(switches)) for bench, switches, added in hidden),
        ]

    steps: tuple[Callable[[], list[View]], ...] = (trace, probe)
    views = parallel.each(lambda step: step(), steps)[0]
    return [_with_faults(each, faults.get(each.bench)) for each in views]


def _with_faults(view: View, faults: list[ValueFault] | None) -> View:
    evidence = replace(view.scene.evidence, value_faults=tuple(faults or ()))
    return View(replace(view.scene, evidence=evidence), view.bench)


def _rendered(source: Source, tree: Tree) -> list[Bench]:
    memo = Memo()
    benches = [Bench(source, tree, variant, memo) for variant in source.variants()]
    for bench in benches[limits.VARIANTS :]:
        bench.refuse(RenderFailure(f"the source has more variants than the limit of {limits.VARIANTS}"))
    parallel.each(lambda bench: bench.baseline, benches)
    return benches


def _rescued(benches: list[Bench]) -> list[Bench]:
    """Each that fails is replaced by another way to render its variant, if there is one."""
    working = [bench.variant for bench in benches if not bench.baseline.failure]

    def rescued(bench: Bench) -> Bench:
        others = bench.source.alternatives(bench.variant, working) if bench.baseline.failure else ()
        tried = (Bench(bench.source, bench.tree, variant, bench.memo) for variant in others)
        return next((each for each in tried if not each.baseline.failure), bench)

    if len(working) == len(benches):
        return benches
    return parallel.each(rescued, benches[: limits.VARIANTS]) + benches[limits.VARIANTS :]


def _origins(bench: Bench, workloads: Sequence[Workload], portable: tuple[str, ...], known: Origins) -> Origins:
    """`known` holds what the chart was seen to impose in earlier variants, which need not be traced again."""
    found: Origins = {}
    for workload in workloads:
        keys = [(workload.key, requirement) for _, requirement in site_specific(workload.placement, portable)]
        if any(key not in known for key in keys):
            found |= {(workload.key, each): origin for each, origin in origins_of(bench, workload, portable).items()}
        found |= {key: known[key] for key in keys if key in known}
    known |= {key: origin for key, origin in found.items() if origin.role in (FileRole.TEMPLATE, FileRole.DEFAULTS)}
    return found
