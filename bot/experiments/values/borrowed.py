"""Workloads that take a placement value of another component, as happens when a template is copied."""

from collections.abc import Iterator

from bot.experiments.objects import parts_of, section_of
from bot.experiments.runner import VariantRunner
from bot.gotemplate.fields import field_of
from bot.model.facts import Symptom, ValueFault
from bot.model.review import Location
from bot.support import values

_FIELDS = ("nodeSelector", "tolerations", "affinity")


def borrowed(runner: VariantRunner) -> Iterator[ValueFault]:
    """A fault for each such value of a lasting workload that has a section of its own. A job may be meant to follow."""
    lasting = [each for each in runner.baseline.workloads if each.native and each.keeps_running]
    if len(lasting) < 2 or not runner.source.is_portable() or not runner.analysis.complete:
        return
    sections = {each.key: section_of(runner, each) for each in lasting}
    for workload in lasting:
        if not (own := sections[workload.key]) or "/charts/" in workload.template:
            continue
        uses = parts_of(runner, workload)[1]
        for field in _FIELDS:
            readers = [use for use in uses if field_of(use.path) == field]
            if len({use.path for use in readers}) != 1:
                continue
            path, file = readers[0].path, readers[0].place.template.file
            is_foreign = len(path) == 2 and path[0] != own and path[0] in sections.values()
            # Whoever reads more of the other component is built to go with it.
            is_apart = all(field_of(use.path) for use in uses if use.path[:1] == path[:1])
            if file and is_foreign and is_apart and values.get(runner.values, (own, field)) is None:
                at = Location(file, readers[0].line)
                yield ValueFault((own, field), field, Symptom.BORROWED, (values.dotted(path),), at, workload=workload)
