"""The rules that apply to Nomad's task groups. They keep their names and severities, and have Nomad's words."""

from collections.abc import Iterator
from dataclasses import replace

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.nomad.allocations import Allocations, Bound, blocks_canary, room_among, room_for
from bot.nomad.clients import NOMAD, NomadCluster
from bot.nomad.groups import TaskGroup
from bot.nomad.matching import GroupVerdict
from bot.nomad.needs import UNITS, GroupNeed
from bot.rules.base import CLUSTERS, Clue, Fault, rule
from bot.support.words import code, listed

NomadFacts = Facts[TaskGroup, NomadCluster, GroupVerdict]


@rule(
    "unschedulable",
    Severity.ERROR,
    remedy="Ask only for what one of the cluster's nodes has, or give a node what is missing.",
    schedulers=(NOMAD,),
    strands=True,
)
def unschedulable(facts: NomadFacts) -> Iterator[Fault]:
    for verdict, before in _verdicts(facts):
        group, name = verdict.workload, verdict.cluster.name
        reason = "" if verdict.matching else f"On {code(name)} it fits {verdict.count}: {verdict.why}."
        severity = Severity.WARNING if group.is_daemon or not group.replicas else None
        if not verdict.matching and verdict.drained:
            message = (f"{code(group)} has no node on ", CLUSTERS, f" without {verdict.names(verdict.drained)}.")
            yield Fault(group, "nodes", message, scarcest_clue(verdict), name, reason=reason, severity=severity)
            continue
        for need in () if verdict.matching else _to_blame(verdict, before):
            others = "" if verdict.missing else listed(each.text for each in verdict.suspects if each.text != need.text)
            wants = need.text + (f" together with {others}" if others else "")
            keeps_old = before and before.matching and group.job_type == "service" and _differs(verdict, before)
            detail = "Nomad accepts the job, and a version that runs there keeps running." if keeps_old else ""
            if is_unsure := _may_be_added(need, verdict):
                detail = f"The agent file of {code(name)} is a template, and a node may get that in another way."
            yield Fault(
                group,
                need.subject,
                (f"{code(group)} requires {wants}, and is not placed on ", CLUSTERS, "."),
                where=_clue(need, verdict),
                cluster=name,
                reason=reason,
                detail=detail,
                severity=Severity.WARNING if is_unsure else severity,
                cause=f"{name}: {wants}",
            )


@rule(
    "ineligible-nodes",
    Severity.WARNING,
    remedy="Make a matching node eligible with `nomad node eligibility -enable`, or let another node match.",
    schedulers=(NOMAD,),
    headline=Headline(60, "workload", "cannot get a new allocation"),
)
def ineligible_nodes(facts: NomadFacts) -> Iterator[Fault]:
    for verdict, before in _verdicts(facts):
        if verdict.matching and not verdict.feasible:
            group, name = verdict.workload, verdict.cluster.name
            states = listed(sorted({each.state for each in verdict.matching})).replace(" and ", " or ")
            blocked = _blocked_update(verdict, before)
            effect = blocked or "An allocation that runs there may stay, but a new one gets no node."
            yield Fault(
                group,
                "nodes",
                (f"{code(group)} matches only {states} nodes on ", CLUSTERS, f". {effect}"),
                where=scarcest_clue(verdict),
                cluster=name,
                detail=f"On {code(name)} it matches {verdict.names(verdict.matching)}.",
                cause=f"{name}: ineligible nodes: {effect}",
                counts_as_new=bool(blocked),
            )


@rule(
    "replicas-dont-fit",
    Severity.WARNING,
    remedy="Lower the count, use `spread` or a dynamic port instead, or add nodes.",
    schedulers=(NOMAD,),
    headline=Headline(50, "workload", "will have an allocation without a node"),
)
def replicas_dont_fit(facts: NomadFacts) -> Iterator[Fault]:
    # The allocations of a batch job take turns, and a system job has no count to reach.
    services = [each for each in _verdicts(facts) if each[0].workload.job_type == "service" and each[0].feasible]
    for verdict, before in services:
        room = room_for(verdict)
        if room.limit:
            yield _shortage(verdict, before, room, "allocations")
        elif shared := room_among(verdict, [each for each, _ in services if each.cluster is verdict.cluster]):
            yield _shortage(verdict, before, shared, "allocations of the job's groups")
        elif limit := blocks_canary(verdict):
            group = verdict.workload
            yield Fault(
                group,
                f"{limit.subject} canary",
                (
                    f"{_cause(limit)} leaves no place for a canary of {code(group)} on ",
                    CLUSTERS,
                    ", so an update hangs.",
                ),
                where=Clue("canary", str(group.canaries)),
                cluster=verdict.cluster.name,
                advice="A canary starts before any old allocation stops. Make room for it, or set `canary = 0`.",
            )


def _verdicts(facts: NomadFacts) -> Iterator[tuple[GroupVerdict, GroupVerdict | None]]:
    """The verdict on each group and cluster, with the one at base. A job that does not render has none."""
    earlier = facts.before if facts.before and not facts.before.failure else None
    for group, verdict in () if facts.failure else facts.each_verdict():
        old, cluster = earlier.effective_by_key.get(group.key) if earlier else None, verdict.cluster
        then = next((each for each in (earlier.listed if earlier else ()) if each.name == cluster.name), cluster)
        yield verdict, GroupVerdict(old, then) if old else None


def _may_be_added(need: GroupNeed, verdict: GroupVerdict) -> bool:
    """Whether it is a meta key or a host volume that a templated agent file does not mention."""
    is_absent = need.field == "source" or (need.subject.startswith("meta.") and not verdict.has_key(need.subject))
    return is_absent and any(each.is_template for each in verdict.cluster.clients)


def _differs(verdict: GroupVerdict, before: GroupVerdict) -> bool:
    return _texts(verdict) != _texts(before)


def _texts(verdict: GroupVerdict) -> set[str]:
    return {each.text for each in verdict.needs}


def _to_blame(verdict: GroupVerdict, before: GroupVerdict | None) -> list[GroupNeed]:
    """The need that the change added, and the one that left the group without a node at base if it still does."""
    found = verdict.missing or verdict.suspects
    added = [each for each in found if before and each.text not in _texts(before)]
    old = before.suspects[0].subject if before and before.suspects and not before.matching else None
    if still := [each for each in verdict.suspects if each.subject == old and each in found]:
        return [still[0], *[each for each in added if verdict.missing and each.subject != old][:1]]
    return (added or found)[:1]


def _clue(need: GroupNeed, verdict: GroupVerdict) -> Clue:
    """The text to find the need's line by: a constraint's value where the cluster has its key, else that key."""
    if need.field != "constraint":
        return Clue(need.field, need.value)
    if need.value and verdict.has_key(need.subject):
        return Clue(need.field, need.value, need.subject)
    return Clue(need.field, need.subject, need.value)


def scarcest_clue(verdict: GroupVerdict) -> Clue:
    """The need that the fewest nodes meet, or else the group itself."""
    return next((_clue(each, verdict) for each in verdict.suspects), Clue("group", ""))


def _blocked_update(verdict: GroupVerdict, before: GroupVerdict | None) -> str:
    """What becomes of the update, if it needs an allocation that no node can take. Else nothing."""
    if before is None:
        return ""
    new, old = verdict.workload, before.workload
    # An allocation also has to move if its node fails the new constraints.
    was_on = {each.name for each in GroupVerdict(old, verdict.cluster).matching}
    if new.allocation == old.allocation and was_on <= {each.name for each in verdict.matching}:
        return "The allocations that its higher count adds get no node." if new.replicas > old.replicas else ""
    if not new.replicas:
        return ""
    return f"This update needs a new allocation, which gets no node{_old_version(new, verdict)}."


def _old_version(group: TaskGroup, verdict: GroupVerdict) -> str:
    if group.job_type == "system":
        return ", and Nomad stops the old one"
    stays = group.job_type == "service" and any(each.state == "ineligible" for each in verdict.matching)
    return ": Nomad accepts the job, and the old version keeps running" if stays else ""


def _cause(limit: Bound) -> str:
    cause = f"Its request for {code(limit.subject)}" if limit.subject in UNITS else code(limit.subject)
    return f"`distinct_property` on {cause}" if limit.value == "distinct_property" else cause


def _shortage(verdict: GroupVerdict, before: GroupVerdict | None, room: Allocations, what: str) -> Fault:
    group, name, limit = verdict.workload, verdict.cluster.name, room.limit
    assert limit
    was_as_tight = (
        before and room_for(GroupVerdict(replace(before.workload, replicas=group.replicas), verdict.cluster)).limit
    )
    has_grown = before and before.workload.replicas < group.replicas and was_as_tight
    return Fault(
        group,
        limit.subject,
        (f"{_cause(limit)} leaves an allocation of {code(group)} without a node on ", CLUSTERS, "."),
        where=Clue("count", str(group.replicas)) if has_grown else Clue(limit.field, limit.value, limit.subject),
        cluster=name,
        detail=f"On {code(name)}, there is room for {room.placed} of {room.wanted} {what}.",
    )
