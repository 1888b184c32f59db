"""An audit that looks only for what cannot run or roll out on a listed cluster."""

from collections.abc import Iterable

from bot.model.review import Finding, Severity
from bot.model.watch import Round
from bot.review.run import judge
from bot.review.select.revisions import Revisions
from bot.review.select.scope import select
from bot.review.state.clusters import with_cluster_state
from bot.schedulers import SCHEDULERS

# Any other rule counts only where it leaves a workload without a node.
_STOP_ON_THEIR_CLUSTERS = {
    "ineligible-nodes",
    "missing-reference",
    "no-room",
    "pod-refused",
    "pool-drift",
    "replicas-dont-fit",
    "unschedulable",
}
_STOP_EVERYWHERE = {"invalid-constraint", "render-failed"}


def round_of(revisions: Revisions) -> Round:
    scope = with_cluster_state(select(revisions))
    review, clusters = judge(scope, patches_for=()), scope.sides.head.clusters
    entries, live = revisions.head_config.clusters, scope.sides.head.context.options.live
    findings = [each for each in review.findings if entries and each.severity >= Severity.WARNING]
    return Round(
        review,
        tuple((each, cluster) for each in findings for cluster in dict.fromkeys(_stopped_on(each))),
        {each.name: SCHEDULERS[each.scheduler].traits(each) for each in clusters},
        frozenset(each.name for each in entries) - {each.name for each in clusters},
        frozenset(each.name for each in entries if each.name in live or each.inventory in live),
        frozenset(each.name for each in clusters if each.private),
    )


def _stopped_on(finding: Finding) -> Iterable[str]:
    if finding.rule in _STOP_EVERYWHERE:
        return [""]
    if finding.rule in _STOP_ON_THEIR_CLUSTERS:
        return finding.clusters or [""]
    return [each.cluster for each in finding.fits if each.stranded and finding.wording.strands]
