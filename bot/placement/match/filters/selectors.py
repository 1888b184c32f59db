"""NodeName and NodeAffinity, and the topology labels that spread and pod affinity need."""

from collections.abc import Iterator
from functools import reduce
from itertools import chain
from operator import or_

from bot.placement.cluster.index import Index
from bot.placement.match.filters import Reason, Refusal, label_needs, topology_needs
from bot.placement.pod.constraints import Placement, Requirement
from bot.placement.pod.workloads import Workload
from bot.scheduling import Doubt, Nodes


def refusals(workload: Workload, index: Index) -> Iterator[Refusal]:
    yield from _selectors(workload.placement, index)
    for _, key in () if workload.skips_scheduler else topology_needs(workload.placement):
        clause = f"lack the topology label `{key}`"
        yield Refusal(Reason.TOPOLOGY, index.all & ~index.meeting(key), clause, "lack a topology label", key)


def doubts(workload: Workload, index: Index, is_private: bool) -> Iterator[Doubt]:
    """The labels that the workload asks about and that the inventory does not tell of some nodes."""
    placement, met = workload.placement, 0
    terms = [term for term in placement.required or () if term]
    for term in terms:
        met |= index.meeting_all(term) & ~reduce(or_, map(index.in_doubt, term))
    needs = label_needs(placement) + ([] if workload.skips_scheduler else topology_needs(placement))
    asked = [(each, index.all) for field, each in needs if field != "affinity" or each not in chain(*terms)]
    asked += [(each, index.meeting_all(term) & ~met) for term in terms for each in term]
    for each, nodes in asked:
        what = "the nodes' names" if each.on_field else "a label" if is_private else f"the label `{each.key}`"
        yield Doubt(index.in_doubt(each) & nodes, f"the inventory does not tell {what}")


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
