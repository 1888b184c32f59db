"""NodeName and NodeAffinity, and the topology labels that spread and pod affinity need."""

from collections.abc import Iterator

from bot.placement.constraints import Placement, Requirement
from bot.placement.filters import Reason, Refusal, label_needs, topology_needs
from bot.placement.index import Index, Nodes
from bot.placement.workloads import Workload


def refusals(workload: Workload, index: Index) -> Iterator[Refusal]:
    yield from _selectors(workload.placement, index)
    for _, key in () if workload.skips_scheduler else topology_needs(workload.placement):
        clause = f"lack the topology label `{key}`"
        yield Refusal(Reason.TOPOLOGY, index.all & ~index.meeting(key), clause, "lack a topology label", key)


def selected(placement: Placement, index: Index) -> Nodes:
    """The nodes that the placement's node name, node selector and node affinity allow."""
    nodes = index.all
    for refusal in _selectors(placement, index):
        nodes &= ~refusal.nodes
    return nodes


def _selectors(placement: Placement, index: Index) -> Iterator[Refusal]:
    terms = placement.required
    one_term = terms is not None and len(terms) == 1 and bool(terms[0])
    needed = [each for field, each in label_needs(placement) if one_term or field != "affinity"]
    # The rarest first, so that the count names the label that is really missing.
    for each in sorted(needed, key=lambda each: index.meeting(each).bit_count()):
        refused = index.all & ~index.meeting(each)
        yield Refusal(Reason.SELECTOR, refused, _clause(each), "fail the node selector or affinity", each)
    if terms is not None and not one_term:
        yield Refusal(Reason.SELECTOR, index.all & ~index.meeting_any(terms), "match no term of the node affinity")


def _clause(requirement: Requirement) -> str:
    if requirement.on_field:
        return f"are {'not ' * requirement.needs_label}named `{', '.join(requirement.values)}`"
    return f"lack `{requirement}`" if requirement.needs_label else f"fail `{requirement}`"
