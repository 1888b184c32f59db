"""A chart for strangers names a StorageClass, PriorityClass or RuntimeClass that only its author's cluster has."""

import re
from collections.abc import Iterator

from bot.model.facts import Experiment, Facts
from bot.model.rendering import FileRole
from bot.model.review import Headline, Severity
from bot.placement.cluster.references import Reference, foreign_classes
from bot.rules.base import Fault, named, rule
from bot.support.words import code

# The RuntimeClasses that well-known add-ons and distributions create.
_ADD_ON_RUNTIMES = re.compile(r"nvidia(-\w+)?|gvisor|runsc|kata(-[\w-]+)?|crun|sysbox-runc|wasm[\w-]*|spin|habana")


@rule(
    "home-only-class",
    Severity.WARNING,
    remedy="Leave the default empty, and name the class in the values file of the cluster that has it.",
    headline=Headline(65, "workload", "can start only where one site's class exists"),
    needs=Experiment.CLASSES,
    by_line=True,
)
def home_only_class(facts: Facts) -> Iterator[Fault]:
    yield from _faults(facts)
    if facts.before:
        # A workload that trades its class for a site-specific constraint is no more portable, so nothing is resolved.
        tied = {key for key, _ in facts.evidence.origins.keys() - facts.before.evidence.origins.keys()}
        yield from (
            each._replace(silent=True) for each in _faults(facts.before) if each.workload and each.workload.key in tied
        )


def _faults(facts: Facts) -> Iterator[Fault]:
    for workload in facts.effective_workloads:
        for each in foreign_classes(workload, facts.own):
            origin = facts.evidence.class_origins.get((workload.key, each.field, each.name))
            if not origin or origin.role not in (FileRole.TEMPLATE, FileRole.DEFAULTS) or _is_everywhere(facts, each):
                continue
            default = f" by default ({code(origin.values_path)})" if origin.values_path else ""
            effect = "its claim never binds" if each.kind == "StorageClass" else "its pods are rejected"
            is_add_on = each.kind == "RuntimeClass" and _ADD_ON_RUNTIMES.fullmatch(each.name)
            yield Fault(
                workload,
                f"{each.kind}/{each.name}",
                f"{named(workload)} needs {each.kind} {code(each.name)}{default}, which the chart does not create. "
                f"On a cluster without it, {effect}.",
                origin.location,
                severity=Severity.NOTE if is_add_on else None,
                values=origin.clears,
                # `missing-reference` says it already.
                silent=any(cluster.state.lacks(each.section, each.name) for cluster in facts.clusters),
            )


def _is_everywhere(facts: Facts, reference: Reference) -> bool:
    """Whether each of two or more listed clusters has the class."""
    return len(facts.listed) > 1 and all(
        reference.name in getattr(each.state, reference.section) for each in facts.listed
    )
