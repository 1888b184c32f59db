"""Where a chart names a StorageClass, PriorityClass or RuntimeClass that it does not create, and what clears it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.experiments.causes.locating import entries_with, locate
from bot.experiments.runner import VariantRunner
from bot.gotemplate.symbols import paths as paths_in
from bot.model.facts import ConstantClass, Origin
from bot.model.rendering import FileRole, ValuePath
from bot.model.review import Location
from bot.placement.cluster.references import Reference, foreign_classes
from bot.placement.cluster.state import ClusterState
from bot.placement.pod.workloads import Workload
from bot.support import values

_CONSTANT = re.compile(r"""(?m)^ *(?:storage|priority|runtime)ClassName: *["']?([a-z0-9][\w.-]*)["']? *(?:#.*)?\r?$""")


def class_origins(runner: VariantRunner, own: ClusterState) -> dict[tuple[str, Reference], Origin]:
    """The origin of each such class in an unbound variant, by workload key. The variant creates `own`."""
    found = {}
    # A volume that one claim asks for by name is no use to another claim of its class.
    taken = {claim.volume for claim in own.claims.values()}
    own = replace(own, volumes={name: each for name, each in own.volumes.items() if name not in taken})
    for workload in () if runner.variant.bound else own.deployed:
        for each in foreign_classes(workload, own):
            if origin := _origin(runner, workload, each):
                found[workload.key, each] = origin
    return found


def constant_classes(
    runner: VariantRunner, own: ClusterState, origins: dict[tuple[str, Reference], Origin]
) -> Iterator[ConstantClass]:
    """Those of the classes that no value replaces, and the like in claims that are switched off or not mounted."""
    templates = runner.templating.templates if runner.templating and not runner.variant.bound else ()
    documents = [each for template in templates for each in template.text.split("\n---")]
    workloads = {each.key: each for each in own.deployed}
    for template in templates:
        for found in _CONSTANT.finditer(template.text) if template.file else ():
            at, name = Location(template.file or "", template.text.count("\n", 0, found.start()) + 1), found[1]
            if name == "null" or not _is_unconditional(runner, at):
                continue
            users = [key for key, origin in origins.items() if origin.location == at]
            yield from (ConstantClass(reference, at, workloads[key]) for key, reference in users)
            makers = (each for each in documents if re.search(r"kind: *(StorageClass|PersistentVolume)\b", each))
            is_made = name in own.storage_classes or any(name in each for each in makers)
            if "storageClassName" in found[0] and not (users or is_made):
                yield ConstantClass(Reference("StorageClass", "storage_classes", "storageClassName", name), at, None)


def _is_unconditional(runner: VariantRunner, at: Location) -> bool:
    """Whether the line is printed wherever its claim or pod is, and is not just one choice of several."""
    analysis = runner.analysis
    spans = [
        each for each in analysis.spans if each.place.template.file == at.path and each.first <= at.line <= each.last
    ]
    guards = [guard for span in spans for guard in analysis.own_guards(span.place)]
    tested = (str(path[-1]) for guard in guards for path in paths_in(guard.condition) if path)
    return (
        bool(spans)
        and all(each.holds for each in guards)
        and all(re.search("(?i)enabled$|persist", each) for each in tested)
    )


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
