"""Pods cannot share a ReadWriteOnce or ReadWriteOncePod claim in the way that they are made to."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.model.facts import Facts
from bot.model.patches import KeepTogether, Recreate
from bot.model.review import Headline, Severity
from bot.placement.cluster.pods import own_pods, pod_of, same_namespace, term_selects
from bot.placement.cluster.references import claims_of, stateful_set_of
from bot.placement.cluster.running import pod_index
from bot.placement.cluster.state import ClusterState
from bot.placement.match.filters.volumes import volume_of
from bot.placement.match.replicas import exclusions
from bot.placement.match.verdict import Verdict, deployed_index, possible_nodes
from bot.placement.pod.constraints import HOSTNAME, selects
from bot.placement.pod.storage import LOCAL_DRIVER, ONE_NODE, ONE_POD, SHARED_DRIVER, Claim
from bot.placement.pod.workloads import Workload
from bot.rules._clusters import added_need, claim_clue, is_unrendered, on, verdict_before
from bot.rules.base import Clue, Fault, named, rule
from bot.scheduling import Nodes
from bot.support.words import code

_STRATEGY = "Set `strategy: {type: Recreate}`, so that the old pod lets go of the volume first."
_AFFINITY = f"Give the pod a required `podAffinity` on `{HOSTNAME}` for the other pods, or use a ReadWriteMany volume."


@rule(
    "volume-conflict",
    Severity.WARNING,
    remedy="Give each pod a claim of its own, use a ReadWriteMany volume, or keep the pods on one node.",
    headline=Headline(52, "workload", "will have a pod that cannot mount its volume"),
)
def volume_conflict(facts: Facts) -> Iterator[Fault]:
    for workload in facts.effective_workloads:
        if not (workload.claims and _has_pods(workload)):
            continue
        verdicts: list[Verdict | None] = [facts.verdicts[workload.key, each.name] for each in facts.clusters]
        for verdict in verdicts or [None]:
            state = verdict.cluster.state if verdict else facts.own
            for claim in _claims(workload, state):
                if claim.name in workload.claims and (verdict is None or verdict.feasible):
                    yield from _Use(facts, workload, claim, state, verdict).faults()


def _has_pods(workload: Workload) -> bool:
    """Whether its pods run beside those of the rest of its release."""
    is_job = workload.native and not workload.is_suspended and workload.replicas > 0
    return (workload.keeps_running or is_job) and not (workload.hook and not workload.hook.runs_beside_release)


def _claims(workload: Workload, state: ClusterState) -> list[Claim]:
    """The known claims of the workload, with those that a StatefulSet makes from its templates."""
    known = claims_of(workload, state)
    others = (name for name in workload.claims if all(each.name != name for each in known))
    return known + [owner[1] for name in others if (owner := stateful_set_of(name, workload.namespace, state))]


class _Move(NamedTuple):
    cause: Clue
    is_certain: bool


class _Use:
    """One workload's use of one claim, on one cluster or on any."""

    def __init__(
        self, facts: Facts, workload: Workload, claim: Claim, state: ClusterState, verdict: Verdict | None
    ) -> None:
        self.facts, self.workload, self.claim, self.state, self.verdict = facts, workload, claim, state, verdict
        volume, storage_class = volume_of(claim, state), state.class_of(claim)
        self.is_pinned = bool(volume and volume.node_terms)
        # Where neither the volume nor its class is known, the name of the class is the best hint there is.
        self.driver = (
            (volume and volume.driver) or (storage_class and storage_class.provisioner) or claim.storage_class or ""
        )
        self.mode = claim.access_modes[0] if len(claim.access_modes) == 1 else ""
        self.what = f"the {self.mode} claim {code(claim.name)}"

    def faults(self) -> Iterator[Fault]:
        if self.mode != ONE_POD and (self.mode != ONE_NODE or SHARED_DRIVER.search(self.driver) or self._is_host_path):
            return
        shared = self._among_replicas() or self._with_another()
        yield from filter(None, [shared])
        if self.workload.must_surge and not self.workload.is_daemon:
            for fault in self._in_rollout():
                if fault.severity is not Severity.NOTE or self.facts.evidence.is_own_chart:
                    fault = fault._replace(mend=Recreate(), action="Let the old pod stop first.")
                is_told = shared is not None and not shared.silent and shared.severity is not Severity.NOTE
                yield fault._replace(silent=fault.silent or is_told)

    @property
    def _is_host_path(self) -> bool:
        """Whether each node has a folder of its own for it, so that nothing keeps a second node from mounting it."""
        return self.driver == "hostPath" and not self.is_pinned

    def _fault(self, subject: str, message: str, where: Clue | None = None, advice: str = "") -> Fault:
        cluster = self.verdict.cluster.name if self.verdict else None
        clue = where or claim_clue(self.workload, self.claim.name)
        return Fault(self.workload, f"{self.claim.name}{subject}", message, clue, cluster, advice=advice)

    def _among_replicas(self) -> Fault | None:
        workload, verdict = self.workload, self.verdict
        several = (
            (not verdict or verdict.eligible.bit_count() > 1) and not _is_on_one_host(workload)
            if workload.is_daemon
            else (self.state.most_replicas(workload) or 0) > 1
        )
        if not (several and workload.keeps_running):
            return None
        before = self.facts.before.effective_by_key.get(workload.key) if self.facts.before else None
        where = Clue("replicas", "replicas") if before and before.replicas < workload.replicas else None
        share = f"The pods of {named(workload)} share {self.what}"
        if self.state.fewest_replicas(workload) == 1 and not workload.is_daemon:
            share, where = f"{share} once its autoscaler adds one", Clue("maxReplicas", "maxReplica")
        if self.mode == ONE_POD or workload.is_daemon or self._must_be_apart():
            why = "only one pod may use it" if self.mode == ONE_POD else "they must be on different nodes"
            return self._fault("", f"{share}, but {why}. Only one of them starts.", where)
        return self._unless_together(workload, share, where)

    def _unless_together(self, other: Workload, share: str, where: Clue | None = None) -> Fault | None:
        """The fault of pods that may be on one node, if nothing keeps them there."""
        workload, verdict = self.workload, self.verdict
        is_joined = _are_joined(workload, other, self.state, hard=True)
        leader = _free_to_move(workload, other) if is_joined else None
        if self.is_pinned or LOCAL_DRIVER.search(self.driver) or (is_joined and not leader):
            return None
        if any(each.unknown or is_unrendered(each) for each in (workload, other)):
            return None
        if verdict:
            ours, theirs = (possible_nodes(each, verdict.cluster) for each in (workload, other))
            if not theirs or ((ours | theirs).bit_count() == 1 and not _is_large_pool(ours, verdict)):
                return None
        if all(map(_is_on_one_host, (workload, other))):
            return None
        if leader:
            return self._led_by(leader, other, share)
        message = f"{share}, and nothing keeps them on one node. A pod on another node cannot mount it."
        # The default class may make local volumes, and a cluster without an inventory may have one node.
        is_shown = bool(verdict and self.driver) or not (verdict or self.facts.variant.bound)
        fault = self._fault("", message, where, _AFFINITY)
        if not is_shown or _are_joined(workload, other, self.state, hard=False):
            return fault._replace(severity=Severity.NOTE)
        labels = tuple((each.key, each.values[0]) for each in other.pod_selector or () if len(each.values) == 1)
        may_join = labels and other.keeps_running and not other.is_daemon
        return fault._replace(mend=KeepTogether(labels), action="Keep the pods on one node.") if may_join else fault

    def _led_by(self, leader: Workload, other: Workload, share: str) -> Fault:
        """A note, since the scheduler prefers the node of a pod that requires this one."""
        message = f"{share}, and no affinity holds {code(leader)}. If it restarts on another node, it cannot mount it."
        advice = f"Give both pods one label, and a required `podAffinity` on `{HOSTNAME}` for that label."
        # A change that adds the affinity is a mend, and often this rule's own patch.
        former = {each.identity: each.placement.pod_affinity for each in self.state.at_base()}
        if before := self.facts.before:
            former |= {each.identity: each.placement.pod_affinity for each in before.effective_workloads}
        follower = other if leader is self.workload else self.workload
        is_mend = bool(before) and not former.get(follower.identity)
        return self._fault(" one way", message, advice=advice)._replace(severity=Severity.NOTE, silent=is_mend)

    def _must_be_apart(self) -> bool:
        workload = self.workload
        has_nodes = self.verdict is not None and self.verdict.eligible.bit_count() > 1
        return bool(exclusions(workload)) or any(
            each.hard
            and each.topology_key == HOSTNAME
            and each.max_skew < workload.replicas
            and has_nodes
            and each.selector
            and selects(each.selector, workload.pod_labels)
            for each in workload.placement.spread
        )

    def _with_another(self) -> Fault | None:
        """Another workload that mounts the claim. Of two, the one that the change adds or alters gets the fault."""
        workload, found = self.workload, []
        for other in self._other_users():
            share = f"{named(workload)} shares {self.what} with {code(other)}"
            if self.mode == ONE_POD or self._cannot_meet(other):
                why = "only one pod may use it" if self.mode == ONE_POD else "they cannot be on one node"
                fault: Fault | None = self._fault("", f"{share}, but {why}. Only one of them starts.")
            else:
                fault = self._unless_together(other, share)
            if fault:
                ranks = [
                    (each.identity in self.state.added, not each.keeps_running, each.identity)
                    for each in (workload, other)
                ]
                found.append(
                    fault._replace(silent=fault.silent or (ranks[0] < ranks[1] and self.claim.name in other.claims))
                )
        return min(found, key=lambda each: each.silent, default=None)

    def _other_users(self) -> Iterator[Workload]:
        """The workloads that mount the claim while this one does. Two jobs may take turns."""
        workload, deployed = self.workload, self.state.deployed
        users = [deployed[at] for at in deployed_index(self.state).by_claim.get(self.claim.name, ())]
        owner = stateful_set_of(self.claim.name, workload.namespace, self.state)
        for other in [*users, owner[0]] if owner else users:
            is_other = same_namespace(workload.namespace, other.namespace) and not other.is_same_as(workload)
            if is_other and _has_pods(other) and (other.keeps_running or workload.keeps_running):
                yield other

    def _cannot_meet(self, other: Workload) -> bool:
        pods = [pod_of(self.workload), pod_of(other)]
        if any(
            term_selects(term, one.namespace, two, self.state)
            for one, two in (pods, pods[::-1])
            for term in one.anti_affinity
        ):
            return True
        if self.verdict:
            theirs = possible_nodes(other, self.verdict.cluster)
            return bool(theirs) and not theirs & possible_nodes(self.workload, self.verdict.cluster)
        return _contradict(self.workload, other)

    def _in_rollout(self) -> Iterator[Fault]:
        workload, verdict = self.workload, self.verdict
        update = f"A rolling update of {named(workload)}"
        if self.mode == ONE_POD:
            message = f"{update} starts the new pod while the old one holds {self.what}, and hangs."
            yield self._fault(" rollout", message, advice=_STRATEGY)
            return
        held = f"on another node while the old one holds {self.what}"
        before = self.facts.before.effective_by_key.get(workload.key) if self.facts.before else None
        where = Clue("strategy", "RollingUpdate") if before and not before.must_surge else None
        may = self._fault(" rollout", f"{update} may start the new pod {held}. It then hangs.", where, _STRATEGY)
        if move := self._move():
            effect = (
                f"must start the new pod {held}, so it hangs."
                if move.is_certain
                else f"has one node left. It hangs if the old pod is on another, since that holds {self.what}."
            )
            # A fault of its own, since it is news even where the rollout could hang before.
            yield self._fault(" move", f"{update} {effect}", move.cause, _STRATEGY)
            yield may._replace(silent=True, cluster=None, severity=Severity.NOTE)
        elif (
            _is_on_one_host(workload)
            or LOCAL_DRIVER.search(self.driver)
            or any(each.hard for each in workload.placement.pod_affinity)
        ):
            return
        elif verdict is None or not self.driver:
            if verdict is None or _has_several(verdict):
                yield may._replace(severity=Severity.NOTE, cluster=None)
        elif _has_several(verdict):
            yield may._replace(detail=f"{on(verdict)} it fits {verdict.count}.")

    def _move(self) -> _Move | None:
        """The move that a new condition forces: off all the nodes that the workload had, or onto just one of them."""
        before = self.facts.before.effective_by_key.get(self.workload.key) if self.facts.before else None
        if before is None or self.claim.name not in before.claims or not before.replicas:
            return None
        if self.verdict is None:
            return _Move(Clue("nodeSelector", "nodeSelector"), True) if _contradict(before, self.workload) else None
        old = verdict_before(self.facts, self.workload, self.verdict)
        if old is None or not old.feasible:
            return None
        pods = pod_index(old.cluster)
        was = {pods.pods[at].node for at in own_pods(before, pods)} or {*old.fits, *old.may_fit}
        cause, is_certain = added_need(self.verdict, old), was.isdisjoint(self.verdict.fits + self.verdict.may_fit)
        # A local volume holds the old pod to one node, which the inventory would have to tell.
        is_likely = len(was) > 1 and not _has_several(self.verdict) and not LOCAL_DRIVER.search(self.driver)
        return _Move(cause, is_certain) if cause and (is_certain or is_likely) else None


def _are_joined(one: Workload, other: Workload, state: ClusterState, hard: bool) -> bool:
    """Whether a pod affinity draws one to the node of the other, or both to a third pod's."""
    pairs = ((one, other), (other, one))
    terms = [
        [term for term in each.placement.pod_affinity if term.topology_key == HOSTNAME and term.hard == hard]
        for each, _ in pairs
    ]
    # A DaemonSet's pod is on many nodes, and so draws them to no single one.
    daemons = [pod_of(each) for each in state.deployed if each.is_daemon] if all(terms) else []
    to_third = (
        any(not any(term_selects(term, one.namespace, pod, state) for pod in daemons) for term in own) for own in terms
    )
    return all(to_third) or any(
        term_selects(term, first.namespace, pod_of(second), state) is not False
        for (first, second), own in zip(pairs, terms, strict=True)
        for term in own
    )


def _free_to_move(one: Workload, other: Workload) -> Workload | None:
    """Of two lasting workloads that an affinity joins, the one that nothing holds."""
    held = ((each, any(term.hard for term in each.placement.pod_affinity)) for each in (one, other))
    free = (each for each, has_affinity in held if not has_affinity and not _is_on_one_host(each))
    return next(free, None) if one.keeps_running and other.keeps_running else None


def _is_large_pool(nodes: Nodes, verdict: Verdict) -> bool:
    return any(each.size != 1 for each in verdict.index.members(nodes))


def _has_several(verdict: Verdict) -> bool:
    return verdict.nodes.bit_count() > 1 or bool(verdict.nodes & verdict.index.pools)


def _is_on_one_host(workload: Workload) -> bool:
    """Whether the workload is pinned to one node by name."""
    needs = (each for _, each in workload.placement.requirements() if each.key == HOSTNAME or each.on_field)
    return any(each.operator == "In" and len(each.values) == 1 for each in needs)


def _contradict(one: Workload, other: Workload) -> bool:
    """Whether two node selectors want different values for one label."""
    wanted = {each.key: each for each in one.placement.node_selector}
    return any(wanted.get(each.key, each) != each for each in other.placement.node_selector)
