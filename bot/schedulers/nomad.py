"""Nomad as a `Scheduler`. The work is done in `bot.nomad`."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from bot.model.map import MapNode
from bot.model.scheduler import Placed
from bot.model.watch import Traits
from bot.nomad.allocations import room_for
from bot.nomad.clients import DRAINED, NomadCluster
from bot.nomad.constraints import shown
from bot.nomad.diff import differences, fields_of
from bot.nomad.groups import TaskGroup
from bot.nomad.matching import GroupVerdict
from bot.nomad.needs import is_checked
from bot.placement.pod.constraints import UNKNOWN
from bot.scheduling import pair_by
from bot.support.words import code, listed


class Nomad:
    match, differences = staticmethod(GroupVerdict), staticmethod(differences)

    def place(self, workload: TaskGroup, cluster: NomadCluster, is_update: bool = False) -> Placed:
        room = room_for(verdict := GroupVerdict(workload, cluster))
        is_short = room.limit and workload.job_type == "service"
        shortage = f"there is room for {room.placed} of {room.wanted} allocations" if is_short else ""
        return Placed(verdict, room.placed, shortage)

    def pair_up(
        self, before: Sequence[TaskGroup], after: Sequence[TaskGroup]
    ) -> list[tuple[TaskGroup | None, TaskGroup | None]]:
        return pair_by(before, after, lambda each: each.key, lambda each: each.kind)

    def allowed(self, verdict: GroupVerdict) -> list[str]:
        return [each.name for each in verdict.matching]

    def constraints(self, workload: TaskGroup) -> Iterator[tuple[str, str, str]]:
        for field, texts in fields_of(workload).items():
            yield from ((field, text, text.split(" ")[-(field == "volume")].strip(",")) for text in texts if text)
        yield from ((cause, f"{each} (added by the server)", "") for each, cause in workload.implied)

    def not_in_inventory(self, cluster: NomadCluster) -> tuple[str, ...]:
        lacking = {
            "meta keys": any("meta." in each.maybe for each in cluster.clients),
            "attributes": any("attr." in each.maybe for each in cluster.clients),
            "drivers": any(each.drivers is None for each in cluster.clients),
            "capacity": any("memory" not in each.capacity for each in cluster.clients),
            "running allocations": True,
        }
        return tuple(name for name, is_lacking in lacking.items() if is_lacking)

    def unknown_fields(self, workload: TaskGroup) -> tuple[()]:
        return ()  # the job file names its unknown variables

    def not_checked(self, workload: TaskGroup, verdicts: Sequence[GroupVerdict]) -> Iterator[str]:
        volumes, devices = workload.volumes, workload.devices
        out_of_reach = {
            "CSI volumes": {shown(each.source) for each in volumes if each.type == "csi"},
            "`per_alloc` volumes": {shown(each.source) for each in volumes if each.type == "host" and each.per_alloc},
            "a device's attributes": {str(one) for each in devices for one in each.constraints if not is_checked(one)},
        }
        for what, names in out_of_reach.items():
            if names:
                yield f"{what} are not checked, and {code(workload)} has {listed(map(code, sorted(names)))}"

    def stranded(self, workload: TaskGroup) -> str:
        return "not be placed"

    def nodes(self, cluster: NomadCluster) -> list[MapNode]:
        found, units = [], {"cpu": "MHz", "memory": "MB"}
        for number, client in enumerate(cluster.clients, 1):
            sizes = (f"{client.capacity[name]} {unit}" for name, unit in units.items() if name in client.capacity)
            is_drained = client.state == DRAINED
            room = "" if is_drained or cluster.private else ", ".join(sizes)
            name = f"node {number}" if cluster.private else client.name
            pool = (
                ""
                if cluster.private or client.values["node.pool"] in ("default", UNKNOWN)
                else client.values["node.pool"]
            )
            most = None if client.is_pool else 1
            found.append(MapNode(name, room and f"{room} in all", client.is_pool, is_drained, pool, most))
        return found

    def traits(self, cluster: NomadCluster) -> Traits:
        return {
            client.name: [
                f"state {client.state}",
                *(f"setting {key}={value}" for key, value in client.values.items() if value != UNKNOWN),
                *(f"driver {each}" for each in sorted(client.drivers or ())),
                *(f"volume {each}" for each in client.volumes or ()),
            ]
            for client in cluster.clients
        }

    def drain(self, cluster: NomadCluster, names: Collection[str]) -> tuple[NomadCluster, str, int]:
        clients = tuple(replace(each, state=DRAINED) if each.name in names else each for each in cluster.clients)
        clause = "its inventory lists no allocations, so the room for those that must move is not checked"
        return replace(cluster, clients=clients), clause, 0

    def at_risk(self, workload: TaskGroup, cluster: NomadCluster) -> str:
        """A host volume of one name on another node lets the group move, but holds other data."""
        if not (drained := [each for each in cluster.clients if each.state == DRAINED]):
            return ""
        sources = (each.source for each in workload.volumes if each.type == "host" and not each.read_only)
        if names := listed(code(each) for each in sources if any(each in (one.volumes or ()) for one in drained)):
            return f"what it wrote to the host volume {names} may be on the drained node's own disk"
        verdict = GroupVerdict(workload, cluster)
        return verdict.doubt if verdict.drained and not (verdict.sure or workload.is_daemon) else ""
