"""A DaemonSet loses a node to a taint, or is missing from the nodes of a pod that needs its volume driver."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.match.drivers import uncovered
from bot.placement.match.filters import Reason
from bot.placement.match.startup import needs_own_agent, without_agent
from bot.placement.match.verdict import Verdict
from bot.placement.pod.workloads import Workload
from bot.rules._clusters import is_unrendered, on, verdict_before
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.scheduling import Nodes
from bot.support.words import code


@rule(
    "daemon-misses-nodes",
    Severity.WARNING,
    remedy="Let the DaemonSet tolerate the taint, or keep it off those nodes with a selector if that is meant.",
    headline=Headline(45, "workload", "will be missing from a node"),
)
def daemon_misses_nodes(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict():
        if not workload.is_daemon or workload.may_select_none or is_unrendered(workload) or not verdict.feasible:
            continue
        name, told = verdict.cluster.name, 0
        for each in uncovered(workload, verdict.cluster):
            told |= each.nodes
            needs = f", so {code(each.name)} cannot mount its volume there."
            message = (
                f"{named(workload)} runs a volume driver and misses {verdict.names(each.nodes)} on ",
                CLUSTERS,
                needs,
            )
            yield Fault(workload, f"driver for {each.user}", message, _clue(workload), name)
        tainted = verdict.despite(Reason.TAINT) & ~verdict.nodes & ~told
        if before := verdict_before(facts, workload, verdict):
            yield from _left_starting(workload, verdict, before)
            had = {node.name for node in before.index.members(before.nodes)}
            if lost := sum(1 << at for at, node in enumerate(verdict.node_names) if tainted >> at & 1 and node in had):
                yield _tainted(workload, verdict, lost, "no longer gets a pod on")
        elif tainted and workload.identity in verdict.cluster.state.new:
            yield _tainted(workload, verdict, tainted, "gets no pod on")._replace(severity=Severity.NOTE)


def _left_starting(workload: Workload, verdict: Verdict, before: Verdict) -> Iterator[Fault]:
    """The startup taints that the change leaves without an agent, if this DaemonSet was it or may be meant to be."""
    cluster, tolerated = verdict.cluster, [each for each in before.workload.placement.tolerations if each.key]
    for pool, taint in without_agent(cluster):
        is_new = all(taint not in each.startup_taints for each, _ in before.cluster.pools)
        may_be_agent = is_new and needs_own_agent(taint) and not cluster.state.has_unrendered
        if pool in verdict.fits + verdict.may_fit and (may_be_agent or any(map(taint.tolerated_by, tolerated))):
            what = "a pool's startup taint" if cluster.private else f"the startup taint {code(taint)} of {code(pool)}"
            message = (f"{named(workload)} does not tolerate {what} on ", CLUSTERS, ".")
            detail = "Nor does any other workload of the repository. A new node takes no pod until an agent removes it."
            cause = f"{cluster.name}: {what}"
            yield Fault(workload, "startup taint", message, _clue(workload), cluster.name, detail, cause=cause)


def _tainted(workload: Workload, verdict: Verdict, nodes: Nodes, effect: str) -> Fault:
    refusal = next(each for each in verdict.refusals if each.reason is Reason.TAINT and each.nodes & nodes)
    name = verdict.cluster.name
    message = (f"{named(workload)} {effect} {verdict.names(nodes)} of ", CLUSTERS, ".")
    detail = f"{on(verdict)} {verdict.counted_clause(refusal, refusal.nodes & nodes)}."
    return Fault(workload, "taints", message, _clue(workload), name, detail, cause=f"{name}: daemons {effect} {nodes}")


def _clue(workload: Workload) -> Clue | None:
    return Clue("tolerations", "tolerations") if workload.placement.tolerations else None
