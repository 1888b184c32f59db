"""What the rules on clusters share."""

from bot.model.facts import Facts
from bot.placement.match.filters import Need, Reason, Refusal
from bot.placement.match.stranding import STATE, suspects
from bot.placement.match.verdict import Verdict, match_nodes
from bot.placement.pod.quantities import rounded
from bot.placement.pod.resources import PODS
from bot.placement.pod.workloads import Workload
from bot.placement.validate.validation import RELEASE_KINDS
from bot.rules.base import Clue
from bot.scheduling import Nodes, positions
from bot.support.words import code

_NO_LINE = (Reason.DRAINED, Reason.NOT_ADMITTED)


def verdict_before(facts: Facts, workload: Workload, now: Verdict) -> Verdict | None:
    """The verdict on the same workload at base, against that cluster as it was there."""
    if facts.before is None:
        return None
    if kept := facts.before.verdicts.get((workload.key, now.cluster.name)):
        return kept
    earlier = facts.before.effective_by_key.get(workload.key)
    cluster = next((each for each in facts.before.listed if each.name == now.cluster.name), now.cluster)
    return match_nodes(earlier, cluster) if earlier else None


def is_unrendered(workload: Workload) -> bool:
    """Whether it is only what a release's values declare. The chart may add tolerations, or make it a DaemonSet."""
    return workload.kind in RELEASE_KINDS


def clue(need: Need, verdict: Verdict) -> Clue:
    """The text to find the requirement's line by: its value where the cluster has the key, else its key."""
    requirement = need.requirement
    value = requirement.values[0] if requirement.values else ""
    if requirement.on_field:
        return Clue(need.field, value, "nodeName" if need.field == "nodeName" else requirement.key)
    if value and verdict.index.values(requirement.key):
        return Clue(need.field, value, requirement.key)
    return Clue(need.field, requirement.key, value)


def added_need(verdict: Verdict, before: Verdict | None) -> Clue | None:
    """The condition on labels that the change adds to the workload, if there is one."""
    return next((clue(need, verdict) for need in verdict.needs if before and need not in before.needs), None)


def request_clue(workload: Workload, resource: str, before: Verdict | None) -> Clue:
    """The request that the change touched, or else the largest. A device is found by its name."""
    spellings = workload.resources.spellings(resource)
    old = before.workload.resources.spellings(resource) if before else []
    new = [each for each in spellings if each not in old]
    if spellings and (resource in ("cpu", "memory") or (old and new)):
        return Clue("resources", (new or spellings)[0])
    return Clue("resources", resource)


def refusal_clue(refusal: Refusal, verdict: Verdict, before: Verdict | None) -> Clue:
    """The text of the request, claim, port or term that a refusal is about."""
    match refusal.reason:
        case Reason.RESOURCE:
            return request_clue(verdict.workload, refusal.subject, before)
        case Reason.DEVICE:
            is_claimed = refusal.subject in verdict.workload.resources.claims
            return Clue("resourceClaims" if is_claimed else "resources", refusal.subject)
        case Reason.PORT:
            return Clue("ports", refusal.subject)
        case Reason.VOLUME | Reason.VOLUME_IN_USE:
            return claim_clue(verdict.workload, refusal.subject)
    return Clue("topologySpreadConstraints" if refusal.reason is Reason.SPREAD else "affinity", refusal.subject)


def narrowest_clue(verdict: Verdict) -> Clue | None:
    """The text of what keeps the workload off the most nodes. None if that is no line of its own, such as a cordon."""
    own = (each for each in verdict.refusals if each.reason in STATE and each.reason not in _NO_LINE)
    refusal = max(own, key=lambda each: each.nodes.bit_count(), default=None)
    need = next(iter(suspects(verdict) or (each for each in verdict.needs if verdict.index.in_doubt(each[1]))), None)
    if refusal and not (need and verdict.index.meeting(need.requirement).bit_count() <= verdict.nodes.bit_count()):
        return refusal_clue(refusal, verdict, None)
    return need and clue(need, verdict)


def claim_clue(workload: Workload, claim: str) -> Clue:
    return (
        Clue("claimName", claim) if claim in workload.claims else Clue("volumeClaimTemplates", "volumeClaimTemplates")
    )


def shortfall(verdict: Verdict, resource: str, nodes: Nodes, node: str = "a fitting node") -> str:
    """Such as "it needs 12Gi of `memory`; the most that a fitting node has free is 4Gi"."""
    if resource == PODS:
        return f"{node} runs as many pods as it may"
    needs = f"it needs {amount_needed(verdict, resource)}"
    capacity = verdict.running or verdict.empty_capacity
    most = max((capacity.free(at, resource) or 0 for at in positions(nodes)), default=0)
    has = "has free" if verdict.running and verdict.cluster.state.pods else "has"
    if verdict.cluster.private:
        return f"{needs}, which is more than {node} {has}"
    return f"{needs}; the most that {node} {has} is {rounded(resource, most)}"


def amount_needed(verdict: Verdict, resource: str) -> str:
    """Such as "12Gi of `memory`". What a private cluster's LimitRange or RuntimeClass adds is not told."""
    amount = verdict.workload.resources.requests[resource]
    if verdict.shown.resources.requests.get(resource) != amount:
        return "the resources that the cluster's defaults give it"
    return f"{rounded(resource, amount)} of {code(resource)}"


def on(verdict: Verdict) -> str:
    return f"On {code(verdict.cluster.name)}"
