"""The origins of all site-specific requirements of a variant, and the overrides that free each workload."""

from collections.abc import Sequence
from functools import partial

from bot.experiments.causes.tracer import Tracer, frees
from bot.experiments.modes import Mode, grouped
from bot.experiments.runner import VariantRunner
from bot.gotemplate.conditions import Settings
from bot.gotemplate.fields import field_of
from bot.gotemplate.symbols import ANY
from bot.model.facts import Origin
from bot.model.rendering import FileRole
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import CONTROL_PLANE, site_specific
from bot.placement.pod.printing import off_control_plane
from bot.placement.pod.workloads import Workload
from bot.support import parallel

_TRIED_ALONE = 2

Origins = dict[tuple[str, Requirement], Origin]  # by workload key


def trace_origins(
    runner: VariantRunner, workloads: Sequence[Workload], portable: tuple[str, ...], known: Origins
) -> Origins:
    """The origin of each site-specific requirement. `known` gathers those of the chart itself, to trace them once."""
    judged = [each for each in workloads if not each.may_select_none]
    tracers = {
        workload.key: [Tracer(runner, workload, *each) for each in wanted]
        for workload in judged
        for wanted in [site_specific(workload.placement, portable)]
        if any((workload.key, requirement) not in known for _, requirement in wanted)
    }
    _rule_out_together(runner, [each for some in tracers.values() for each in some])
    traced = zip(tracers, parallel.each(partial(_origins_of, runner), tracers.values()), strict=True)
    found = {(key, requirement): origin for key, origins in traced for requirement, origin in origins.items()}
    keys = ((each.key, requirement) for each in judged for _, requirement in site_specific(each.placement, portable))
    found |= {key: known[key] for key in keys if key in known}
    known |= {key: origin for key, origin in found.items() if origin.role in (FileRole.TEMPLATE, FileRole.DEFAULTS)}
    return found


def _rule_out_together(runner: VariantRunner, tracers: Sequence[Tracer]) -> None:
    """Try the settings of many workloads' constants in one render, and strike those that leave theirs in place.

    Settings share a render only if no workload's template reads another's. What seems to work is then tried alone.
    """
    constants = [each for each in tracers if not each.path] if len(tracers) > _TRIED_ALONE else []
    wanted = (
        ((tracer, number), Mode(settings, tracer.read))
        for tracer in constants
        for number, settings in enumerate(tracer.trials)
    )
    for settings, members in grouped(wanted):
        if len({repr(mode.settings) for _, mode in members}) > 1:
            after = {each.key: each for each in runner.trial(settings).workloads}
            for (tracer, number), _ in members:
                twin = after.get(tracer.workload.key)
                if twin and (tracer.field, tracer.requirement) in twin.placement.requirements():
                    tracer.in_vain.add(number)


def _origins_of(runner: VariantRunner, tracers: Sequence[Tracer]) -> dict[Requirement, Origin]:
    """The origins of one workload's requirements."""
    workload = tracers[0].workload
    found: dict[Requirement, Origin] = {}
    ways_out: Settings = {}
    for tracer in tracers:
        found[tracer.requirement], settings = tracer.trace()
        ways_out |= settings or {}
    freed = [requirement for requirement, origin in found.items() if origin.clears]
    # An override is of use only if it frees the workload of them all.
    if len(freed) > 1 and frees(runner, workload, freed, ways_out):
        found |= {each: found[each]._replace(clears=runner.override(ways_out)) for each in freed}
    if freed and workload.privileged and (guarded := _kept_off_control_plane(runner, workload, freed, ways_out)):
        found |= {each: found[each]._replace(clears_safely=runner.override(guarded)) for each in freed}
    return found


def _kept_off_control_plane(
    runner: VariantRunner, workload: Workload, freed: list[Requirement], settings: Settings
) -> Settings | None:
    """The same override with an affinity that keeps the workload off control-plane nodes, if the chart takes one."""
    uses = [use for use in runner.analysis.uses_of(workload.template) if ANY not in use.path]
    for path in dict.fromkeys(use.path for use in uses if field_of(use.path) == "affinity"):
        guarded = {key: value for key, value in settings.items() if key[: len(path)] != path} | {
            path: off_control_plane()
        }
        if frees(runner, workload, freed, guarded):
            twin = next(each for each in runner.trial(guarded).workloads if each.key == workload.key)
            if ("affinity", Requirement(CONTROL_PLANE, "DoesNotExist")) in twin.placement.requirements():
                return guarded
    return None
