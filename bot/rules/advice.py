"""Which classes are one site's, and what to select instead of a site-specific label."""

import re
from collections.abc import Callable, Iterator

from bot.model.facts import Facts, Origin
from bot.model.review import Values
from bot.placement.cluster.references import Reference
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import ARCH, CONTROL_PLANE, OS, Reach, reach
from bot.placement.pod.printing import off_control_plane
from bot.placement.pod.workloads import Workload
from bot.rules.base import Fault
from bot.support.words import code, listed

# The RuntimeClasses that well-known add-ons and distributions create.
_ADD_ON_RUNTIMES = re.compile(r"nvidia(-\w+)?|gvisor|runsc|kata(-[\w-]+)?|crun|sysbox-runc|wasm[\w-]*|spin|habana")


def wanted(field: str, requirement: Requirement) -> str:
    """The requirement as the object of "requires"."""
    if requirement.on_field:
        return f"the node {listed(map(code, requirement.values))}"
    if field == "topologySpreadConstraints":
        return f"the label {code(requirement.key)} for its spread"
    return code(requirement)


def guards_control_plane(facts: Facts, workload: Workload) -> bool:
    """Whether the constraint is what keeps a privileged pod off control-plane nodes."""
    if not workload.privileged or any(each.key == CONTROL_PLANE for _, each in workload.placement.requirements()):
        return False
    verdicts = [match_nodes(workload, cluster) for cluster in facts.listed]
    return not any(CONTROL_PLANE in node.labels for each in verdicts for node in each.index.members(each.nodes))


def safe_override(facts: Facts, workload: Workload, origin: Origin) -> Values | None:
    """The override that frees the workload, unless it would let a privileged pod onto control-plane nodes."""
    return origin.clears_safely if guards_control_plane(facts, workload) else origin.clears


def example(facts: Facts, workload: Workload) -> Values | None:
    """The fields of a pod spec that `advice` describes."""
    labels = _distinguishing_labels(facts, workload)
    fields: dict[str, object] = {"nodeSelector": {each.key: each.values[0] for each in labels}} if labels else {}
    return fields | ({"affinity": off_control_plane()} if guards_control_plane(facts, workload) else {}) or None


def advice(facts: Facts, workload: Workload) -> str:
    """What to select in place of a site-specific label, where the inventories or the pod show something."""
    sentences = []
    if labels := _distinguishing_labels(facts, workload):
        sentences.append(
            f"The nodes that it fits have {listed(map(code, labels))}, which other nodes lack. "
            "If that is the reason for the pin, select by it: any cluster can meet that."
        )
    if guards_control_plane(facts, workload):
        sentences.append(
            "The selector also keeps a privileged pod off control-plane nodes. Keep that protection with a required "
            f"node affinity on {code(CONTROL_PLANE)} with the operator `DoesNotExist`, which any cluster can meet."
        )
    return " ".join(sentences)


def _distinguishing_labels(facts: Facts, workload: Workload) -> list[Requirement]:
    """Portable labels that all the nodes it fits share, and that some other node of that cluster lacks."""
    asked = {each.key for _, each in workload.placement.requirements()}
    for cluster in facts.listed:
        verdict = match_nodes(workload, cluster)
        if verdict.feasible and not cluster.private:
            first = next(iter(verdict.index.members(verdict.nodes)))
            found = []
            for key, value in first.labels.items():
                label = Requirement(key, "In", (value,))
                having = verdict.index.known_to_meet(label)
                if (
                    key not in asked
                    and (key in (ARCH, OS) or reach(label) is Reach.ADD_ON)
                    and having & verdict.nodes == verdict.nodes
                    and having != verdict.index.all
                ):
                    found.append(label)
            if found:
                return found
    return []


def is_everywhere(facts: Facts, reference: Reference) -> bool:
    """Whether each of two or more listed clusters has the class."""
    return len(facts.listed) > 1 and all(
        reference.name in getattr(each.state, reference.section) for each in facts.listed
    )


def is_add_on(reference: Reference) -> bool:
    return reference.kind == "RuntimeClass" and bool(_ADD_ON_RUNTIMES.fullmatch(reference.name))


def with_traded_classes(facts: Facts, find: Callable[[Facts], Iterator[Fault]]) -> Iterator[Fault]:
    """The faults of classes. One that a workload trades for a site-specific constraint is not resolved, but silent."""
    yield from find(facts)
    if before := facts.before:
        tied = {key for key, _ in facts.evidence.origins.keys() - before.evidence.origins.keys()}
        yield from (each._replace(silent=True) for each in find(before) if each.workload and each.workload.key in tied)
