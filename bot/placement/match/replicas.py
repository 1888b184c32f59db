"""How many replicas get a node, given the limits that a workload's own pods set each other.

Where the scheduler's picks decide, the count is that of the best order of picks.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from bot.placement.cluster.references import claims_of
from bot.placement.match.filters import Need, Reason, spread
from bot.placement.match.replica_limits import EvenSpread, FreeResource, OnePerDomain, OwnVolumes, ReplicaLimit
from bot.placement.match.verdict import Verdict
from bot.placement.pod.constraints import REVISION_KEYS, PodTerm, Requirement, Spread, selects
from bot.placement.pod.storage import ONE_POD
from bot.placement.pod.workloads import Workload
from bot.scheduling import Nodes, first, positions
from bot.support.memo import memoized

# Past these the count of replicas is unknown.
_MAX_SIMULATED = 10_000
_MAX_SEARCHED = 20_000  # steps of the search for a better order of picks


class Room(NamedTuple):
    replicas: int  # those that get a node
    limit: Need | None = None  # what keeps the next one out
    is_certain: bool = True  # False: the search gave up, and fewer may get one


@memoized
def room_for_replicas(verdict: Verdict) -> Room:
    workload = verdict.workload
    if workload.is_daemon:
        return Room(verdict.nodes.bit_count())
    shared = (each for each in claims_of(workload, verdict.cluster.state) if each.name in workload.claims)
    if verdict.feasible and workload.replicas > 1 and (one := [c for c in shared if ONE_POD in c.access_modes]):
        return Room(1, Need("claimName", Requirement(one[0].name, "Exists")))
    return _place(verdict, workload.replicas, across_revisions=False)


def gave_up(verdict: Verdict) -> bool:
    """Whether it is unknown if all replicas, and a rolling update's surge pod, get a node."""
    return not (room_for_replicas(verdict).is_certain and room_in_rollout(verdict).is_certain)


def blocks_rollout(verdict: Verdict) -> Need | None:
    """The constraint that leaves no node for a rolling update's surge pod, if the update cannot go on without it."""
    workload = verdict.workload
    if not workload.must_surge or not workload.replicas:
        return None
    if workload.is_daemon:
        # Its extra pod has to run on the very node of the old one.
        limits = exclusions(workload, across_revisions=True)
        return next((each for each in limits if each.field == "ports" or verdict.has_label(each.requirement)), None)
    return room_in_rollout(verdict).limit


@memoized
def room_in_rollout(verdict: Verdict) -> Room:
    workload = verdict.workload
    surges = workload.must_surge and not workload.is_daemon
    return _place(verdict, workload.replicas + 1, across_revisions=True) if surges else Room(workload.replicas)


def exclusions(workload: Workload, across_revisions: bool = False) -> list[Need]:
    """The constraints that allow one pod of the workload for each topology domain, or for each node."""
    terms = () if workload.placement.node_name else workload.placement.pod_anti_affinity
    needs = [
        Need("affinity", Requirement(term.topology_key, "Exists"))
        for term in terms
        if term.hard and _repels_itself(term, workload) and not (across_revisions and _per_revision(term))
    ]
    return needs + [Need("ports", Requirement(str(each.port), "Exists")) for each in workload.host_ports[:1]]


def _place(verdict: Verdict, wanted: int, across_revisions: bool) -> Room:
    if not verdict.feasible:
        return Room(0)
    # A domain that is too full for the first replica may take a later one.
    nodes, limits = verdict.despite(Reason.SPREAD), _limits(verdict, across_revisions)
    room = _greedy(nodes, limits, wanted)
    if room.limit is None or len(limits) == 1:
        return room
    # Picks can only matter between limits, so what each allows alone is a ceiling.
    ceiling = min((_greedy(nodes, [each], wanted) for each in limits), key=lambda each: each.replicas)
    best = room.replicas if room.replicas == ceiling.replicas else _best(nodes, limits, ceiling.replicas)
    if best is None:
        return ceiling._replace(is_certain=False)
    return ceiling if best == ceiling.replicas > room.replicas else Room(best, room.limit)


def _limits(verdict: Verdict, across_revisions: bool) -> list[ReplicaLimit]:
    workload, running, state = verdict.workload, verdict.running, verdict.cluster.state
    limits: list[ReplicaLimit] = [OnePerDomain(need, verdict) for need in exclusions(workload, across_revisions)]
    limits += [
        EvenSpread(each)
        for each in spread.skews(workload, verdict.index, verdict.label_refusals, running.others if running else None)
        if (each.counts_own or running) and not (across_revisions and _per_revision(each.spread))
    ]
    if workload.claim_templates and (state.volumes or state.claims) and not across_revisions:
        limits.append(OwnVolumes(verdict))
    if running:
        limits += [FreeResource(resource, verdict, running) for resource in workload.resources.requests]
    return limits


def _greedy(nodes: Nodes, limits: Sequence[ReplicaLimit], wanted: int) -> Room:
    """The count when each replica takes the first node of the emptiest domain."""
    for placed in range(min(wanted, _MAX_SIMULATED) if limits else 0):
        free = nodes
        for limit in limits:
            free &= limit.allowed()
            if not free:
                return Room(placed, limit.need)
        for limit in limits:
            free = limit.skew.emptiest(free) if isinstance(limit, EvenSpread) else free
        limits = [limit.after(first(free)) for limit in limits]
    return Room(wanted, is_certain=wanted <= _MAX_SIMULATED or not limits)


def _best(nodes: Nodes, limits: Sequence[ReplicaLimit], ceiling: int) -> int | None:
    """The most replicas that any order of picks places, or None past the limit. Nodes that are alike count once."""
    groups: dict[Hashable, Nodes] = defaultdict(int)
    for at in positions(nodes):
        groups[tuple(limit.signature(at) for limit in limits)] |= 1 << at
    best, steps, seen = 0, 0, set()
    stack: list[tuple[Sequence[ReplicaLimit], dict[tuple[int, int], int], Nodes]] = [(limits, {}, 0)]
    while stack:
        now, pods, used = stack.pop()  # `pods` counts the replicas by group and node
        best = max(best, sum(pods.values()))
        if best >= ceiling:
            return ceiling
        if steps > _MAX_SEARCHED:
            return None
        free = nodes
        for limit in now:
            free &= limit.allowed()
        for number, group in enumerate(groups.values()):
            unused = group & free & ~used
            for at in (*positions(group & free & used), *([first(unused)] if unused else [])):
                more = {**pods, (number, at): pods.get((number, at), 0) + 1}
                shape = tuple(sorted((each, count) for (each, _), count in more.items()))
                steps += 1
                if shape not in seen:
                    seen.add(shape)
                    stack.append(([limit.after(at) for limit in now], more, used | 1 << at))
    return best


def _repels_itself(term: PodTerm, workload: Workload) -> bool:
    namespace = workload.namespace or "default"
    in_scope = (
        (not term.namespaces and term.namespace_selector is None)
        or namespace in term.namespaces
        or selects(term.namespace_selector, {"kubernetes.io/metadata.name": namespace})
    )
    others_only = any(key in workload.pod_labels or key in REVISION_KEYS for key in term.mismatch_label_keys)
    return in_scope and not others_only and selects(term.selector, workload.pod_labels)


def _per_revision(term: PodTerm | Spread) -> bool:
    return not REVISION_KEYS.isdisjoint(term.match_label_keys)
