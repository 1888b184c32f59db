"""How many nodes of each cluster take a workload, before and after."""

from collections.abc import Sequence

from bot.experiments.observe import View
from bot.model.review import ClusterFit
from bot.model.scene import Scene
from bot.placement.matching import Verdict, match_nodes
from bot.placement.workloads import Workload


def node_counts(
    workload: Workload, scene: Scene, before: Sequence[View], after: Sequence[View]
) -> tuple[ClusterFit, ...]:
    """A row for each cluster that gets the workload: from this scene where it is judged there, else from another."""
    rows = []
    for cluster in scene.listed:
        if scene.variant.bound and cluster.name != scene.variant.cluster:
            continue
        new = (
            match_nodes(workload, cluster)
            if scene.switch
            else _verdict(workload, cluster.name, [scene, *(view.scene for view in after)])
        )
        old = _verdict(workload, cluster.name, [*filter(None, [scene.before]), *(view.scene for view in before)])
        if scene.switch:
            earlier = (each for view in before for each in view.scene.workloads if each.key == workload.key)
            old = next((match_nodes(each, cluster) for each in earlier), None)
        if new:
            rows.append(
                ClusterFit(
                    cluster.name,
                    old.count if old else None,
                    new.count,
                    not new.feasible,
                    "" if new.feasible else new.why,
                )
            )
    return tuple(rows)


def _verdict(workload: Workload, name: str, scenes: Sequence[Scene]) -> Verdict | None:
    for scene in scenes:
        for cluster in scene.clusters:
            if cluster.name == name and (twin := scene.judged_by_key.get(workload.key)):
                return match_nodes(twin, cluster)
    return None
