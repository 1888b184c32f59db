"""A chart for strangers names a StorageClass, PriorityClass or RuntimeClass that only its author's cluster has."""

from collections.abc import Iterator

from bot.model.facts import Experiment, Facts, Origin
from bot.model.patches import ClearDefault
from bot.model.rendering import FileRole
from bot.model.review import Headline, Severity
from bot.rules.advice import is_add_on, is_everywhere, with_traded_classes
from bot.rules.base import Fault, named, rule
from bot.support import values
from bot.support.words import code


@rule(
    "home-only-class",
    Severity.WARNING,
    remedy="Leave the default empty, and name the class in the values file of the cluster that has it.",
    headline=Headline(65, "workload", "can start only where one site's class exists"),
    needs=Experiment.CLASSES,
    by_line=True,
)
def home_only_class(facts: Facts) -> Iterator[Fault]:
    return with_traded_classes(facts, _faults)


def _faults(facts: Facts) -> Iterator[Fault]:
    for (key, each), origin in facts.evidence.class_origins.items():
        if origin.role in (FileRole.TEMPLATE, FileRole.DEFAULTS) and not is_everywhere(facts, each):
            workload = facts.effective_by_key[key]
            default = f" by default ({code(origin.values_path)})" if origin.values_path else ""
            effect = "its claim never binds" if each.kind == "StorageClass" else "its pods are rejected"
            yield Fault(
                workload,
                f"{each.kind}/{each.name}",
                f"{named(workload)} needs {each.kind} {code(each.name)}{default}, which the chart does not create. "
                f"On a cluster without it, {effect}.",
                origin.location,
                severity=Severity.NOTE if is_add_on(each) else None,
                values=origin.clears,
                # A listed cluster may rely on the default, and an add-on's class is needed wherever the chart runs.
                mend=None if facts.listed or is_add_on(each) else _cleared(origin),
                action=f"Leave the default empty. Whoever has installed the chart must then set {code(each.name)}.",
                # `missing-reference` says it already.
                silent=any(cluster.state.lacks(each.section, each.name) for cluster in facts.clusters),
            )


def _cleared(origin: Origin) -> ClearDefault | None:
    leaves = (ClearDefault(path, value) for path, value in values.walk(origin.clears) if value in (None, ""))
    return next((each for each in leaves if values.dotted(each.path) == origin.values_path), None)
