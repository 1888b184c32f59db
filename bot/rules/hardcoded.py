"""A site-specific constraint or class is written in a template, and no value removes it."""

from collections.abc import Iterator

from bot.model.facts import Experiment, Facts
from bot.model.patches import MakeValue
from bot.model.review import Headline, Resolution, Severity
from bot.placement.pod.labels import site_specific
from bot.rules.advice import advice, example, is_add_on, is_everywhere, wanted, with_traded_classes
from bot.rules.base import Fault, named, rule
from bot.support.words import code


@rule(
    "hardcoded",
    Severity.ERROR,
    remedy="Make it a value with the same default, so that another cluster can replace or clear it.",
    on_switches=True,
    by_line=True,
    headline=Headline(70, "workload", "can run only on one site's nodes"),
    resolution=Resolution("hardcoding resolved", "is no longer hardcoded in"),
    needs=Experiment.CAUSES,
    speaks_for=("home-only", "home-only-class"),
    strands=True,
)
def hardcoded(facts: Facts) -> Iterator[Fault]:
    when = f" with {code(facts.switch)}" if facts.switch else ""
    for workload in facts.workloads:
        for field, requirement in site_specific(workload.placement, facts.portable_labels):
            origin = facts.evidence.origins.get((workload.key, requirement))
            if origin and origin.constant and origin.in_repository:
                yield Fault(
                    workload,
                    "nodeName" if requirement.on_field else requirement.key,
                    f"{named(workload)}{when} requires {wanted(field, requirement)}. "
                    "It is a constant in a template, so no value can remove it.",
                    origin.location,
                    mend=MakeValue(),
                    action="Make it a value.",
                    example=example(facts, workload),
                    advice=advice(facts, workload),
                )
    yield from with_traded_classes(facts, _classes)


def _classes(facts: Facts) -> Iterator[Fault]:
    for reference, location, user in facts.evidence.constant_classes:
        if not (is_add_on(reference) or is_everywhere(facts, reference)):
            yield Fault(
                user,
                f"{reference.kind}/{reference.name}",
                f"{named(user) if user else 'A claim'} needs {reference.kind} {code(reference.name)}, which the chart "
                "does not create. It is a constant in a template, so no value can replace it.",
                location,
                mend=MakeValue(),
                action="Make it a value.",
            )
