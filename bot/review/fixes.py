"""Choose the patches of one source, so that they go together, and offer those that render as promised.

Faults whose patches touch neighbouring lines share one patch. So `git apply` takes a review's patches in any order.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.experiments.patches.editing import applied
from bot.experiments.patches.proposals import proposals_for
from bot.model.facts import Experiment
from bot.model.patches import AddAffinity, MakeValue, Proposal, Reindent, SetNull
from bot.model.rendering import Patch
from bot.model.review import Location
from bot.placement.matching import match_nodes
from bot.review.examine import Comparison, Examined
from bot.review.overrides import Proof, cluster_overrides, prove
from bot.review.patches import changed_ranges, collide
from bot.review.run_rules import MergedFault
from bot.review.verify import examine_patched, keeps_output
from bot.support import parallel

_ATTEMPTS = 3
_SEPARATE = 4


class Verified(NamedTuple):
    """A patch that was rendered, and what that showed."""

    faults: tuple[MergedFault, ...]  # those that it was made for
    patch: Patch
    patched: Examined
    proofs: tuple[Proof, ...]  # of its overrides
    keeps_output: bool


class _Wish(NamedTuple):
    """A fault, and the proposals that may mend it. An empty proposal asks only for overrides."""

    merged: MergedFault
    proposals: Sequence[Proposal]

    @property
    def is_shared(self) -> bool:
        return self.proposals[0].is_shared


def verified_patches(comparison: Comparison, faults: Sequence[tuple[MergedFault, Location]]) -> list[Verified]:
    """The patches for those faults at head."""
    wishes = list(_unclaimed(comparison, faults))
    groups = _grouped(comparison, wishes)
    # Each patch takes a review of its own, so many are first tried as one.
    may_join = not any(wish.is_shared for wish in wishes)
    if len(groups) > _SEPARATE and may_join and (joint := _verified(comparison, wishes, may_drop=False)):
        return [joint]
    return list(filter(None, parallel.each(lambda group: _verified(comparison, group), groups)))


def _unclaimed(comparison: Comparison, faults: Sequence[tuple[MergedFault, Location]]) -> Iterator[_Wish]:
    """Each fault with its proposals, but for those that declare a value which an earlier fault's first one does."""
    tree, claims, by_line = comparison.sides.head.context.tree, dict[object, Location](), dict[object, list[Proposal]]()
    for merged, location in faults:
        fault, facts = merged.lead
        if isinstance(fault.mend, SetNull) and _runs_on_its_clusters(merged):
            continue  # the default that would be cleared works there
        if fault.mend and facts:
            key = location, type(fault.mend), fault.mend  # tuples of two kinds can be equal
            if key not in by_line:
                proposals = proposals_for(fault.mend, comparison.head.runner(facts), fault.workload, location)
                free = (each for each in proposals if not any(entry[:2] in claims for entry in each.entries))
                by_line[key] = usable = [each for each in free if applied(tree, [each])]
                claims |= {entry[:2]: location for each in usable[:1] for entry in each.entries}
            if usable := by_line[key]:
                yield _Wish(merged, usable)
        elif (
            merged.rule.wording.strands and fault.workload and cluster_overrides(comparison.head, [fault.workload.key])
        ):
            yield _Wish(merged, [Proposal()])


def _runs_on_its_clusters(merged: MergedFault) -> bool:
    """True if each variant with the fault is matched against a cluster, and the workload has a node there."""
    for fault, facts in merged.sightings:
        workload = facts.effective_by_key.get(fault.workload.key) if facts and fault.workload else None
        if not (facts and facts.clusters and workload):
            return False
        if not all(match_nodes(workload, cluster).feasible for cluster in facts.clusters):
            return False
    return True


def _grouped(comparison: Comparison, wishes: Sequence[_Wish]) -> list[list[_Wish]]:
    """The wishes in groups that each get one patch. All that may write a cluster's values file are one group."""
    tree = comparison.sides.head.context.tree
    groups: list[tuple[list[_Wish], list[tuple[str, int, int]]]] = []
    for wish in wishes:
        ranges = changed_ranges(tree, applied(tree, wish.proposals[:1]) or {})
        ranges += [("", 0, 0)] if _may_override(comparison, wish.merged) and not wish.is_shared else []
        touching = [group for group in groups if collide(group[1], ranges)]
        members = [*(each for group in touching for each in group[0]), wish]
        groups = [group for group in groups if group not in touching]
        groups.append((members, list({*ranges, *(each for group in touching for each in group[1])})))
    return [members for members, _ in groups]


def _may_override(comparison: Comparison, merged: MergedFault) -> bool:
    return merged.rule.wording.strands and len(comparison.sides.head.clusters) > 1


def _verified(comparison: Comparison, group: list[_Wish], may_drop: bool = True) -> Verified | None:
    """The group's patch. One that must keep the manifests and does not is tried again under other values paths."""
    tree, faults = comparison.sides.head.context.tree, tuple(wish.merged for wish in group)
    must_keep = all(isinstance(each.lead.fault.mend, MakeValue | AddAffinity | None) for each in faults)
    mended = tuple(each for each in faults if not isinstance(each.lead.fault.mend, AddAffinity | None))
    # A patch that moves or adds a field may collide with a value that prints the same one.
    with_probes = any(
        each.rule.needs is Experiment.VALUES or isinstance(each.lead.fault.mend, Reindent) for each in faults
    )
    for attempt in range(min(_ATTEMPTS, max(len(wish.proposals) for wish in group))):
        proposals = [wish.proposals[min(attempt, len(wish.proposals) - 1)] for wish in group]
        patch = applied(tree, proposals)
        patched = (
            None if patch is None else examine_patched(comparison, patch, with_probes) if patch else comparison.head
        )
        if patch is None or patched is None:
            continue
        if any(each.key in patched.faults for each in mended):
            continue
        if not must_keep or not patch or keeps_output(comparison, patch, patched):
            plain = Verified(mended, patch, patched, (), must_keep)
            if any(wish.is_shared for wish in group):
                return plain
            if best := _with_overrides(comparison, plain._replace(faults=faults), proposals) or (mended and plain):
                return best
    # One fault that cannot be mended must not cost the others their patch.
    first = [wish for wish in group if wish.proposals is group[0].proposals]
    return _verified(comparison, first) if may_drop and len(first) < len(group) else None


def _with_overrides(comparison: Comparison, plain: Verified, proposals: list[Proposal]) -> Verified | None:
    """The same patch with an override for each cluster that it still leaves without a node, if they all work."""
    stranded = (each.lead.fault.workload for each in plain.faults if _may_override(comparison, each))
    workloads = {each.key for each in stranded if each}
    if not (overrides := cluster_overrides(plain.patched, workloads)):
        return None
    entries = tuple(entry for each in overrides for entry in each.entries)
    patch = applied(comparison.sides.head.context.tree, [*proposals, Proposal(entries=entries)])
    with_probes = any(each.rule.needs is Experiment.VALUES for each in plain.faults)
    patched = examine_patched(comparison, patch, with_probes) if patch else None
    if not patch or patched is None:
        return None
    proofs = tuple(filter(None, (prove(each, plain.patched, patched) for each in overrides)))
    sides = comparison.sides._replace(head=comparison.sides.head.patched(plain.patch))
    without_overrides = comparison._replace(sides=sides, head=plain.patched)
    freed = {each.facts.variant.name for each in overrides if each.facts.variant.bound}
    if len(proofs) < len(overrides) or not keeps_output(without_overrides, patch, patched, freed):
        return None
    return plain._replace(patch=patch, patched=patched, proofs=proofs)
