"""NodeUnschedulable and TaintToleration."""

from collections.abc import Iterator

from bot.placement.cluster.index import Index
from bot.placement.cluster.nodes import CORDON, NOT_READY, UNREACHABLE
from bot.placement.match.filters import Reason, Refusal
from bot.placement.match.runtime import tolerations_of
from bot.placement.pod.workloads import Workload
from bot.scheduling import Doubt


def refusals(workload: Workload, index: Index) -> Iterator[Refusal]:
    """The kubelet still checks NoExecute taints for a pod that skips the scheduler."""
    yield Refusal(Reason.DRAINED, index.drained, "are drained", subject="drain")
    tolerations = tolerations_of(workload)
    if not workload.skips_scheduler and not any(map(CORDON.tolerated_by, tolerations)):
        yield Refusal(Reason.CORDONED, index.cordoned, "are cordoned")
    blocking = ("NoExecute",) if workload.skips_scheduler else ("NoSchedule", "NoExecute")
    for taint, nodes in index.taints.items():
        if taint.effect in blocking and not any(map(taint.tolerated_by, tolerations)):
            if taint.key == CORDON.key:
                yield Refusal(Reason.CORDONED, nodes, "are cordoned", about=taint)
            elif taint.key in (NOT_READY.key, UNREACHABLE.key):
                yield Refusal(Reason.NOT_READY, nodes, "are not ready", about=taint)
            else:
                clause = f"have the untolerated taint `{taint}`"
                yield Refusal(Reason.TAINT, nodes, clause, "have an untolerated taint", taint)


def doubts(workload: Workload, index: Index) -> Iterator[Doubt]:
    if index.hiding_taints and all(each.key or each.effect for each in tolerations_of(workload)):
        yield Doubt(index.hiding_taints, "the inventory does not tell a pool's taints")
