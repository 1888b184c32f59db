"""Decide which faults are new, existing or resolved. Nothing here renders."""

from collections.abc import Callable, Iterator, Sequence

from bot.model.facts import AnyFacts
from bot.model.review import Severity, Status
from bot.review.judge.rules import Faults, MergedFault, Sighting
from bot.schedulers import SCHEDULERS

SameLine = Callable[[MergedFault, MergedFault], bool]  # whether a fault at base and one at head have one causing line


def compare(before: Faults, after: Faults) -> Iterator[tuple[MergedFault, Status]]:
    """Each fault with its status. One is also new when it is graver, or on another cluster or bound variant."""
    for key, new in after.items():
        old = before.get(key)
        if old and (spread := next((each for each in new.sightings if _reaches_further(each, old, new)), None)):
            yield new._replace(sightings=(spread, *(each for each in new.sightings if each is not spread))), Status.NEW
        elif any(each.fault.counts_as_new for each in new.sightings):
            yield new, Status.NEW
        else:
            yield new, Status.EXISTING if old and new.severity <= old.severity else Status.NEW
    yield from ((old, Status.RESOLVED) for key, old in before.items() if key not in after)


def compare_source(
    before: Faults, after: Faults, head: Sequence[AnyFacts], same_line: SameLine
) -> Iterator[tuple[MergedFault, Status]]:
    """`compare` for a source, whose workloads can be renamed, added, dropped or out of sight at head."""
    before = _under_head_keys(before, head)
    for fault, status in compare(before, after):
        if status is Status.NEW and fault.key not in before and _joins_old_line(fault, before, same_line):
            yield fault, Status.EXISTING
        elif status is not Status.RESOLVED or (
            _is_resolved(fault, after, head, same_line) and not _is_replaced(fault, before, after)
        ):
            yield fault, status


def _reaches_further(sighting: Sighting, old: MergedFault, new: MergedFault) -> bool:
    """Whether the sighting is on a cluster, or in the values for one, that the fault at base did not reach."""
    fault, facts = sighting
    if fault.silent or fault.cluster not in (None, *old.clusters):
        return not fault.silent
    if facts is None or not facts.variant.bound or old.rule.by_subject:
        return False
    severities = [each.severity or old.rule.severity for each, was in old.sightings if _is_twin(was, facts)]
    if facts.same_variant_before or severities:
        return (fault.severity or old.rule.severity) > max(severities, default=0)
    was, now = ({each.variant.name for each in side.variants} for side in (old, new))
    # Where it left one values file as it came to another, the file was only renamed.
    return was < now and all(each.variant.bound for each in old.variants)


def _is_twin(at_base: AnyFacts | None, at_head: AnyFacts) -> bool:
    """Whether it is the same variant, or the one that a new values file is compared with."""
    return bool(at_base and at_head.before and at_base.variant.name == at_head.before.variant.name)


def _under_head_keys(before: Faults, head: Sequence[AnyFacts]) -> Faults:
    """Base's faults, under the keys that their workloads have at head."""
    renamed: dict[str, str] = {}
    for facts in head if before else ():
        if twin := facts.same_variant_before:
            for old, new in SCHEDULERS[facts.variant.scheduler].pair_up(twin.workloads, facts.workloads):
                if old and new:
                    renamed.setdefault(old.key, new.key)
    return {key._replace(workload=renamed.get(key.workload, key.workload)): each for key, each in before.items()}


def _joins_old_line(new: MergedFault, before: Faults, same_line: SameLine) -> bool:
    """Whether it is only one more workload under a line that base already had."""
    fault, facts = new.lead
    # A workload that base had, and that this line did not bind, is newly affected.
    if fault.workload and facts and facts.before and facts.before.has_workload(fault.workload):
        return False
    return any(
        same_line(old, new) and new.severity <= old.severity and set(new.clusters) <= set(old.clusters)
        for old in _same_subject(new, before)
    )


def _is_resolved(old: MergedFault, after: Faults, head: Sequence[AnyFacts], same_line: SameLine) -> bool:
    """False where head could not be seen as fully as base was, or where the line stays and only a workload went."""
    at_head = {facts.variant.name: facts for facts in head if not facts.switch}
    for was in old.variants:
        if now := at_head.get(was.variant.name):
            lost_its_cluster = old.clusters and now.variant.bound and not now.clusters
            if now.failure or lost_its_cluster or now.partial > was.partial or len(now.skipped) > len(was.skipped):
                return False
    workload = old.lead.fault.workload
    remains = workload is not None and any(facts.has_workload(workload) for facts in head)
    return remains or not any(same_line(old, new) for new in _same_subject(old, after))


def _is_replaced(old: MergedFault, before: Faults, after: Faults) -> bool:
    """Whether another rule now tells of the same trouble: on that workload, and on its cluster or about its label."""
    return any(
        key.workload == old.key.workload != ""
        and key not in before
        and key.rule not in (old.rule.name, *old.rule.wording.speaks_for)
        and new.severity > Severity.NOTE
        and (key.subject == old.key.subject or not set(new.clusters).isdisjoint(old.clusters))
        for key, new in after.items()
    )


def _same_subject(fault: MergedFault, others: Faults) -> list[MergedFault]:
    """The faults of other workloads that may stand on the same line."""
    wanted = (fault.key.rule, fault.key.subject)
    return [each for key, each in others.items() if (key.rule, key.subject) == wanted] if fault.rule.by_line else []
