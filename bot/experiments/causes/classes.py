"""Where a chart names a StorageClass, PriorityClass or RuntimeClass that it does not create, and what clears it."""

from bot.experiments.causes.locating import entries_with, locate
from bot.experiments.runner import VariantRunner
from bot.model.facts import Origin
from bot.model.rendering import FileRole, ValuePath
from bot.placement.cluster.references import Reference, foreign_classes
from bot.placement.cluster.state import ClusterState
from bot.placement.pod.workloads import Workload
from bot.support import values


def class_origins(runner: VariantRunner, own: ClusterState) -> dict[tuple[str, str, str], Origin]:
    """The origin of each such class in an unbound variant, by workload, field and name. It creates `own`."""
    found = {}
    for workload in () if runner.variant.bound else own.deployed:
        for each in foreign_classes(workload, own):
            if origin := _origin(runner, workload, each):
                found[workload.key, each.field, each.name] = origin
    return found


def _origin(runner: VariantRunner, workload: Workload, reference: Reference) -> Origin | None:
    match = locate(runner, workload, reference.field, reference.name)
    if match is None or reference.name in repr(runner.variant.inline):
        return None
    paths = [path for path, at in entries_with(runner, reference.name) if at == match.location]
    if match.role is not FileRole.DEFAULTS or not paths:
        return Origin(match.role, match.location)
    cleared = ({paths[-1]: nothing} for nothing in (values.MISSING, ""))
    settings = next((each for each in cleared if _clears(runner, reference, each)), None)
    clears = runner.override(settings) if settings else None
    return Origin(match.role, match.location, values_path=values.dotted(paths[-1]), clears=clears)


def _clears(runner: VariantRunner, reference: Reference, settings: dict[ValuePath, object]) -> bool:
    """Whether the settings remove the name and keep every workload. An empty class name would turn provisioning off."""
    before, after = runner.baseline, runner.render(settings)  # not a trial, since the whole text counts
    empty = f'{reference.field}: ""'
    return (
        [each.key for each in after.workloads] == [each.key for each in before.workloads]
        and after.text.count(reference.name) < before.text.count(reference.name)
        and (reference.kind == "PriorityClass" or after.text.count(empty) <= before.text.count(empty))
    )
