"""Whether the API server ever lets a healthy pod of a workload be evicted."""

from typing import NamedTuple

from bot.placement.cluster.state import ClusterState
from bot.placement.pod.budgets import Budget
from bot.placement.pod.constraints import holds_unknown, selects
from bot.placement.pod.workloads import Workload
from bot.support.memo import memoized
from bot.support.words import code, listed


class Blocker(NamedTuple):
    budgets: tuple[Budget, ...]  # a pod that several select cannot be evicted, whatever they allow
    pods: int = 0  # those that a single budget counts

    @property
    def name(self) -> str:
        names = listed(code(each.name) for each in self.budgets if each.name)
        if len(self.budgets) > 1:
            return f"the overlap of the budgets {names}" + " and the operator's own" * (
                not all(each.name for each in self.budgets)
            )
        return f"the budget {names}" if names else "the budget that its operator makes"


def blocker_of(workload: Workload, state: ClusterState) -> Blocker | None:
    """A drain leaves a DaemonSet's pods alone, and a job's end by themselves."""
    if (
        workload.is_daemon
        or not workload.replicas
        or not (workload.keeps_running or workload.own_budget or _is_counted(workload))
    ):
        return None
    keys = _budgets_by_workload(state).get(workload.identity, [])
    budgets = (*(state.budgets[key] for key in keys), *filter(None, [workload.own_budget]))
    if len(budgets) != 1:
        return Blocker(budgets) if budgets else None
    members = selected_by(keys[0], state) if keys else [workload]
    counts = [None if each.is_daemon else state.fewest_replicas(each) for each in members]
    # A budget for a whole namespace counts pods that no render shows.
    if None in counts or (keys and not budgets[0].selector):
        return Blocker(budgets) if budgets[0].max_unavailable in ("0", "0%") else None
    pods = sum(filter(None, counts))
    return Blocker(budgets, pods) if budgets[0].allows_eviction(pods) is False else None


@memoized
def _budgets_by_workload(state: ClusterState) -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    for key in state.budgets:
        for each in selected_by(key, state):
            found.setdefault(each.identity, []).append(key)
    return found


def selected_by(key: str, state: ClusterState) -> list[Workload]:
    """The deployed workloads whose lasting pods the budget with this key is known to select."""
    namespace, selector = key.partition("/")[0], state.budgets[key].selector
    if holds_unknown([key, selector]):
        return []
    return [
        each
        for each in state.deployed
        if each.namespace == namespace
        and (each.keeps_running or _is_counted(each))
        and selects(selector, each.pod_labels)
    ]


def _is_counted(workload: Workload) -> bool:
    """Whether it is a custom resource of which the table of operators tells all labels."""
    return not workload.native and workload.labels_known and not workload.alternatives
