"""Nomad as a `Scheduler`. The work is done in `bot.nomad`."""

from collections.abc import Iterator

from bot.model.explanation import ClusterWithRoom, ExplainedCluster
from bot.model.scheduler import Scheduler
from bot.nomad.allocations import room_for
from bot.nomad.clients import as_nomad
from bot.nomad.constraints import shown
from bot.nomad.diff import differences, fields_of
from bot.nomad.groups import TaskGroup, as_group
from bot.nomad.matching import Verdict
from bot.nomad.needs import is_checked
from bot.placement.diff import Difference
from bot.placement.nodes import Cluster
from bot.placement.workloads import Workload
from bot.support.words import code, conjugated, listed


class Nomad:
    def match(self, workload: Workload, cluster: Cluster) -> Verdict:
        return Verdict(as_group(workload), as_nomad(cluster))

    def place(self, workload: Workload, cluster: Cluster) -> tuple[Verdict, int]:
        verdict = self.match(workload, cluster)
        return verdict, room_for(verdict).placed

    def differences(self, before: Workload | None, after: Workload | None) -> Iterator[Difference]:
        return differences(as_group(before) if before else None, as_group(after) if after else None)

    def constraints(self, workload: Workload) -> Iterator[tuple[str, str, str]]:
        group = as_group(workload)
        for field, texts in fields_of(group).items():
            yield from ((field, text, text.split(" ")[-(field == "volume")].strip(",")) for text in texts if text)
        yield from ((cause, f"{each} (added by the server)", "") for each, cause in group.implied)

    def explain(self, workload: Workload, cluster: Cluster) -> ExplainedCluster:
        verdict = self.match(workload, cluster)
        nodes = tuple((each.name, conjugated(clause, 1)) for each, clause in verdict.reasons() if not cluster.private)
        explained = ClusterWithRoom(cluster.name, verdict.count, verdict.why, nodes)
        explained.room, explained.untold = {}, self.untold(cluster)
        return explained

    def untold(self, cluster: Cluster) -> tuple[str, ...]:
        clients = as_nomad(cluster).clients
        lacking = {
            "meta keys": any("meta." in each.maybe for each in clients),
            "attributes": any("attr." in each.maybe for each in clients),
            "drivers": any(each.drivers is None for each in clients),
            "capacity": any("memory" not in each.capacity for each in clients),
            "running allocations": True,
        }
        return tuple(name for name, is_lacking in lacking.items() if is_lacking)

    def unchecked(self, workload: Workload, before: Workload | None) -> Iterator[tuple[str, bool]]:
        """What is out of an inventory's reach is a gap only in the review that brings it."""
        earlier = _out_of_reach(as_group(before)) if before else {}
        for what, names in _out_of_reach(as_group(workload)).items():
            if names:
                reason = f"{what} are not checked, and {code(workload)} has {listed(map(code, sorted(names)))}"
                yield reason, not names <= earlier.get(what, set())

    def stranded(self, workload: Workload) -> str:
        return "not be placed"


def _out_of_reach(group: TaskGroup) -> dict[str, set[str]]:
    return {
        "CSI volumes": {shown(each.source) for each in group.volumes if each.type == "csi"},
        "`per_alloc` volumes": {shown(each.source) for each in group.volumes if each.type == "host" and each.per_alloc},
        "a device's attributes": {
            str(one) for each in group.devices for one in each.constraints if not is_checked(one)
        },
    }


SCHEDULER: Scheduler = Nomad()
