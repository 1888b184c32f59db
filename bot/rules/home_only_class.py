"""A chart for strangers names a StorageClass, PriorityClass or RuntimeClass that only its author's cluster has."""

from collections.abc import Iterator

from bot.model.facts import Experiment, Facts
from bot.model.rendering import FileRole
from bot.model.review import Headline, Severity
from bot.rules.advice import is_add_on, is_everywhere, with_traded_classes
from bot.rules.base import Fault, named, rule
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
                # `missing-reference` says it already.
                silent=any(cluster.state.lacks(each.section, each.name) for cluster in facts.clusters),
            )
