"""Choose the patches of one source, so that they go together, and offer those that render as promised.

Faults whose patches touch neighbouring lines share one patch. So `git apply` takes a review's patches in any order.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from bot.experiments.patches.editing import applied
from bot.experiments.patches.proposals import proposals_for
from bot.experiments.patches.protected import is_protected
from bot.git.tree import join
from bot.model.facts import Experiment, Facts
from bot.model.patches import (
    AddAffinity,
    AddPlacement,
    ClearDefault,
    Entry,
    MakeValue,
    PrintValue,
    Proposal,
    Recreate,
    Reindent,
    RemoveValues,
    SetNull,
)
from bot.model.rendering import ValuePath
from bot.model.review import Location, Severity, Values
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.workloads import Workload
from bot.review.fix.diff import changed_ranges, collide
from bot.review.fix.verify import Override, Verified, examine_patched, keeps_output, prove
from bot.review.judge.examine import Comparison, Examined
from bot.review.judge.rules import MergedFault, Sighting
from bot.rules.advice import safe_override
from bot.support import parallel

_ATTEMPTS = 3
_SEPARATE_PATCHES = 4


class _PatchRequest(NamedTuple):
    """A fault, and the proposals that may mend it. An empty proposal asks only for overrides."""

    merged: MergedFault
    proposals: Sequence[Proposal]

    @property
    def is_shared(self) -> bool:
        return self.proposals[0].is_shared


def verified_patches(
    comparison: Comparison, faults: Sequence[tuple[MergedFault, Location]], are_named: bool = False
) -> list[Verified]:
    """The patches for those faults at head that render as promised. `are_named`: a user asked for them by id."""
    requests = list(_requests(comparison, [each for each in faults if are_named or not _is_held_back(each[0])]))
    groups = _grouped(comparison, requests)
    # Each patch takes a review of its own, so many are first tried as one.
    may_join = not any(request.is_shared for request in requests)
    if len(groups) > _SEPARATE_PATCHES and may_join and (joint := _patch_for(comparison, requests, may_drop=False)):
        return [joint]
    return list(filter(None, parallel.each(lambda group: _patch_for(comparison, group), groups)))


def _requests(comparison: Comparison, faults: Sequence[tuple[MergedFault, Location]]) -> Iterator[_PatchRequest]:
    """Pair each fault with its proposals. Skip a proposal if an earlier fault already adds the same values key."""
    tree, claims, by_line = comparison.sides.head.context.tree, dict[object, Location](), dict[object, list[Proposal]]()
    for merged, location in sorted(faults, key=lambda each: each[0].severity is Severity.NOTE):
        fault, facts = merged.lead
        if isinstance(fault.mend, Recreate):
            if (joint := _in_each_variant(comparison, merged, fault.mend, location)) and applied(tree, [joint]):
                yield _PatchRequest(merged, [joint])
        elif fault.mend and facts:
            key = location, type(fault.mend), fault.mend  # tuples of two kinds can be equal
            if key not in by_line:
                workload = fault.workload if isinstance(fault.workload, Workload) else None
                proposals = proposals_for(fault.mend, comparison.head.runner(facts), workload, location)
                free = (each for each in proposals if not any(entry[:2] in claims for entry in each.entries))
                by_line[key] = usable = [each for each in free if applied(tree, [each])]
                claims |= {entry[:2]: location for each in usable[:1] for entry in each.entries}
            if usable := by_line[key]:
                yield _PatchRequest(merged, usable)
        elif merged.rule.wording.strands and fault.workload and _overrides(comparison.head, [fault.workload.key]):
            yield _PatchRequest(merged, [Proposal()])


def _in_each_variant(
    comparison: Comparison, merged: MergedFault, mend: Recreate, location: Location
) -> Proposal | None:
    """One proposal for all the variants that have the fault, since each may need it in a values file of its own."""
    found = [
        proposal
        for fault, facts in merged.sightings
        if facts and isinstance(fault.workload, Workload)
        for proposal in proposals_for(mend, comparison.head.runner(facts), fault.workload, location)
    ]
    edits, entries = (edit for each in found for edit in each.edits), (one for each in found for one in each.entries)
    return Proposal(tuple(edits), tuple(entries)) if found else None


def _is_held_back(merged: MergedFault) -> bool:
    return isinstance(merged.lead.fault.mend, SetNull) and all(map(_should_keep_default, merged.sightings))


def _should_keep_default(sighting: Sighting) -> bool:
    """True if the default works on the variant's clusters, unless the change itself tries in vain to clear it."""
    fault, facts = sighting
    if not (
        facts and facts.clusters and fault.workload and (workload := facts.effective_by_key.get(fault.workload.key))
    ):
        return False
    before = facts.before.effective_by_key.get(workload.key) if facts.before else None
    if before and before.placement == workload.placement:
        return False
    return all(match_nodes(workload, cluster).feasible for cluster in facts.clusters)


def _grouped(comparison: Comparison, requests: Sequence[_PatchRequest]) -> list[list[_PatchRequest]]:
    """Group the requests that must share a patch: those on nearby lines, and all that may write an override."""
    tree = comparison.sides.head.context.tree
    groups: list[tuple[list[_PatchRequest], list[tuple[str, int, int]]]] = []
    for request in requests:
        ranges = changed_ranges(tree, applied(tree, request.proposals[:1]) or {})
        ranges += [("", 0, 0)] if _may_override(comparison, request.merged) and not request.is_shared else []
        if isinstance(request.merged.lead.fault.mend, AddPlacement):
            ranges.append((request.merged.lead.fault.cause, 0, 0))  # they are told as one item
        touching = [group for group in groups if collide(group[1], ranges)]
        members = [*(each for group in touching for each in group[0]), request]
        groups = [group for group in groups if group not in touching]
        groups.append((members, list({*ranges, *(each for group in touching for each in group[1])})))
    return [members for members, _ in groups]


def _may_override(comparison: Comparison, merged: MergedFault) -> bool:
    return merged.rule.wording.strands and len(comparison.sides.head.clusters) > 1


def _patch_for(comparison: Comparison, group: list[_PatchRequest], may_drop: bool = True) -> Verified | None:
    """The group's patch. If a proposal fails verification, the next proposal is tried."""
    tree, faults = comparison.sides.head.context.tree, tuple(request.merged for request in group)
    must_keep = all(
        isinstance(each.lead.fault.mend, MakeValue | AddAffinity | AddPlacement | RemoveValues | None)
        for each in faults
    )
    mended = tuple(each for each in faults if not isinstance(each.lead.fault.mend, AddAffinity | None))
    # A patch that moves or adds a field may collide with a value that prints the same one.
    with_probes = any(
        each.rule.needs is Experiment.VALUES or isinstance(each.lead.fault.mend, Reindent) for each in faults
    )
    for attempt in range(min(_ATTEMPTS, max(len(request.proposals) for request in group))):
        proposals = [request.proposals[min(attempt, len(request.proposals) - 1)] for request in group]
        if (patch := applied(tree, proposals)) is None:
            continue
        patched = examine_patched(comparison, patch, with_probes) if patch else comparison.head
        if patched is None or any(each.key in patched.faults for each in mended):
            continue
        if any(map(_would_move_pods, faults)) and not keeps_output(comparison, patch, patched):
            continue
        # A cluster that relies on the default must keep it.
        clears = any(isinstance(each.lead.fault.mend, ClearDefault) for each in faults)
        unbound = {each.variant.name for each in comparison.head.variants if not each.variant.bound}
        if clears and not keeps_output(comparison, patch, patched, unbound):
            continue
        if not must_keep or not patch or keeps_output(comparison, patch, patched):
            plain = Verified(mended, patch, patched, (), must_keep)
            if any(request.is_shared for request in group):
                return plain
            if best := _with_overrides(comparison, plain._replace(faults=faults), proposals) or (mended and plain):
                return best
    # One fault that cannot be mended must not cost the others their patch.
    first = [request for request in group if request.proposals is group[0].proposals]
    return _patch_for(comparison, first) if may_drop and len(first) < len(group) else None


def _would_move_pods(merged: MergedFault) -> bool:
    """Whether the patch hands a chart's value to a running workload, which may be meant to stand apart."""
    fault = merged.lead.fault
    is_running = isinstance(fault.workload, Workload) and fault.workload.keeps_running
    return is_running and isinstance(fault.mend, PrintValue)


def _with_overrides(comparison: Comparison, plain: Verified, proposals: list[Proposal]) -> Verified | None:
    """Add an override for each cluster where a workload is still stranded. None unless every override is proved."""
    stranded = (each.lead.fault.workload for each in plain.faults if _may_override(comparison, each))
    workloads = {each.key for each in stranded if each}
    if not (overrides := _overrides(plain.patched, workloads)):
        return None
    entries = tuple(Entry(each.file, path, value) for each in overrides for path, value in _leaves(each.values))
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


def _overrides(examined: Examined, workloads: Collection[str]) -> list[Override]:
    """An override for each cluster on which one of those workloads lacks a label."""
    found = []
    for facts in (each for each in examined.variants if each.evidence.origins):
        for workload in (each for each in facts.effective_workloads if each.key in workloads):
            verdicts = {cluster.name: match_nodes(workload, cluster) for cluster in facts.listed}
            # A label that no listed cluster has is a slip, which an override would only hide.
            if not any(each.feasible for each in verdicts.values()):
                continue
            for cluster in (each.name for each in facts.clusters if not verdicts[each.name].feasible):
                file = values_file(examined, facts, cluster)
                for (key, requirement), origin in facts.evidence.origins.items():
                    is_cause = key == workload.key and verdicts[cluster].lacks_label(requirement)
                    if file and is_cause and (freeing := safe_override(facts, workload, origin)):
                        found.append(Override(facts, workload, cluster, file, freeing))
    return found


def values_file(examined: Examined, facts: Facts, cluster: str) -> str | None:
    """The real path of the last editable values file that only this cluster reads. The file may not exist yet."""
    runner, variant = examined.runner(facts), facts.variant
    if not runner.source.owns_defaults() or (variant.expected and not variant.bound):
        return None
    chart = join(runner.source.anchor(variant).path, "..")
    others = (file for each in examined.variants if each.variant.cluster != cluster for file in each.variant.files)
    shared = set(map(runner.tree.resolve, (join(chart, "values.yaml"), *others)))
    own = map(
        runner.tree.resolve, reversed(variant.files) if variant.bound else [join(chart, f"values-{cluster}.yaml")]
    )
    # A JSON file would stop being JSON.
    editable = (file for file in own if file and not file.endswith(".json") and not is_protected(runner.tree, file))
    return next((file for file in editable if file not in shared), None)


def _leaves(override: Values, above: ValuePath = ()) -> Iterator[tuple[ValuePath, Any]]:
    for key, value in override.items():
        yield from _leaves(value, (*above, key)) if value and isinstance(value, dict) else [((*above, key), value)]
