"""The chart itself imposes a constraint that only one site can meet."""

from collections.abc import Iterator

from bot.model.facts import Experiment, Facts, Origin
from bot.model.patches import AddAffinity
from bot.model.rendering import FileRole
from bot.model.review import Headline, Severity
from bot.placement.match.nearest import nearest_label
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import is_own_key, nearest_well_known, site_specific
from bot.placement.pod.workloads import Workload
from bot.rules.advice import advice, example, safe_override, wanted
from bot.rules.base import Fault, named, rule
from bot.support import values
from bot.support.words import code, listed

_UNSAFE = "It also lets the privileged pod onto control-plane nodes, since no value of the chart can keep it off them."


@rule(
    "home-only",
    Severity.WARNING,
    remedy="Leave the default empty, and set the selector in the values file of the cluster that has the label.",
    on_switches=True,
    by_line=True,
    headline=Headline(70, "workload", "can run only on one site's nodes"),
    needs=Experiment.CAUSES,
    outranks=("unschedulable",),
    strands=True,
)
def home_only(facts: Facts) -> Iterator[Fault]:
    for workload in facts.workloads:
        fields = {each: field for field, each in site_specific(workload.placement, facts.portable_labels)}
        for requirement in _imposed(facts, workload):
            origin = facts.evidence.origins[workload.key, requirement]
            safe = safe_override(facts, workload, origin)
            fault = Fault(
                workload,
                "nodeName" if requirement.on_field else requirement.key,
                _message(facts, workload, wanted(fields[requirement], requirement), requirement, origin),
                origin.location,
                values=safe or origin.clears,
                caution=_UNSAFE if origin.clears and not safe else "",
                example=example(facts, workload),
                advice=advice(facts, workload),
            )
            yield from _on_clusters(facts, _with_way_out(fault), workload, requirement) or [fault]


def _with_way_out(fault: Fault) -> Fault:
    """The fault, asking for the value that its override lacks to be safe."""
    if not (fault.caution and fault.values):
        return fault
    path = next((path for path, _ in values.walk(dict(fault.values)) if str(path[-1]).startswith("node")), ())
    return fault._replace(mend=AddAffinity(tuple(path[:-1])), action="Add an `affinity` value.") if path else fault


def _imposed(facts: Facts, workload: Workload) -> list[Requirement]:
    """The site-specific requirements that this rule reports."""
    if facts.variant.bound:
        return []
    origins = facts.evidence.origins
    found = [
        each
        for _, each in site_specific(workload.placement, facts.portable_labels)
        if (origin := origins.get((workload.key, each))) and origin.role in (FileRole.TEMPLATE, FileRole.DEFAULTS)
    ]
    if not found or not facts.listed:
        return found
    verdicts = [match_nodes(workload, cluster) for cluster in facts.listed]
    # Where it fits nowhere, `unschedulable` says so, but that does not look behind switches.
    fits_nowhere = not facts.switch and all(any(map(each.lacks_label, found)) for each in verdicts)
    if fits_nowhere and not any(verdict.feasible for verdict in verdicts):
        return []
    return [each for each in found if len(verdicts) < 2 or not all(verdict.has_label(each) for verdict in verdicts)]


def _message(facts: Facts, workload: Workload, needed: str, requirement: Requirement, origin: Origin) -> str:
    when = f" with {code(facts.switch)}" if facts.switch else ""
    default = " by default" if origin.role is FileRole.DEFAULTS or origin.clears else ""
    place = f" ({code(origin.values_path)})" if origin.values_path and origin.role is FileRole.DEFAULTS else ""
    effect = "it gets no pod" if workload.is_daemon else "its pods stay Pending"
    why = "Other clusters lack that label" if is_own_key(requirement) else "That names one cluster's nodes"
    text = f"{named(workload)}{when} requires {needed}{default}{place}. "
    homes = [each.name for each in facts.listed if match_nodes(workload, each).has_label(requirement)]
    # The other listed clusters have values files of their own, and what those give is another variant's to tell.
    if origin.clears and 0 < len(homes) < len(facts.listed) and {each.name for each in facts.clusters} <= set(homes):
        return f"{text}That default suits only {listed(map(code, homes))}, so any other cluster has to override it."
    text += f"{why}, so elsewhere {effect}."
    if is_own_key(requirement) and (known := nearest_well_known(requirement.key)):
        text += f" The nearest well-known label is {code(known)}."
    return text


def _on_clusters(facts: Facts, fault: Fault, workload: Workload, requirement: Requirement) -> list[Fault]:
    """The fault as an error, once for each of the variant's clusters on which the workload has no node."""
    faults = []
    effective = facts.effective_by_key.get(workload.key, workload)
    for cluster in facts.clusters:
        verdict = match_nodes(effective, cluster)
        if not verdict.feasible and verdict.lacks_label(requirement):
            nearest = "" if cluster.private else nearest_label(requirement, verdict.index)
            reason = f"No node of {code(cluster.name)} has it" + (
                f"; the nearest is {code(nearest)}." if nearest else "."
            )
            faults.append(fault._replace(cluster=cluster.name, reason=reason, severity=Severity.ERROR))
    return faults
