"""Which clients of a cluster accept a task group, and why the others do not."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from operator import or_

from bot.nomad.clients import DRAINED, READY, Client, NomadCluster
from bot.nomad.groups import TaskGroup
from bot.nomad.needs import UNITS, GroupNeed, needs_of
from bot.placement.pod.constraints import UNKNOWN
from bot.scheduling import BaseVerdict, Doubt, Nodes, positions
from bot.support.words import code, counted, listed, nearest

_KEYS = {"datacenters": "node.datacenter", "node_pool": "node.pool"}


class GroupVerdict(BaseVerdict):
    """A task group, alone on the empty clients of a cluster."""

    pool_noun = "agent file"

    def __init__(self, workload: TaskGroup, cluster: NomadCluster) -> None:
        self.workload, self.cluster = workload, cluster
        self.needs = needs_of(workload)
        self.node_names = [each.name for each in cluster.clients]
        self.pools = self._having(lambda each: each.is_pool)
        self._refusals = [("are drained", self._having(lambda each: each.state == DRAINED))]
        if workload.objections:
            self._refusals.append(("are not asked, since the server refuses the job", self._having(bool)))
        self._refusals += [(need.clause, self._answering(need, False)) for need in self.needs]
        allowed = self._having(bool) & ~reduce(or_, (nodes for _, nodes in self._refusals))
        self.nodes = allowed & self._having(lambda each: each.state == READY)
        self.matching = [cluster.clients[at] for at in positions(allowed)]  # they would take it if they were ready
        self.clients = [cluster.clients[at] for at in positions(self.nodes)]

    def _having(self, test: Callable[[Client], bool]) -> Nodes:
        return sum(1 << at for at, each in enumerate(self.cluster.clients) if test(each))

    def _answering(self, need: GroupNeed, answer: bool | None) -> Nodes:
        return self._having(lambda each: need.answer(each) is answer)

    @cached_property
    def reasons(self) -> list[tuple[str, Nodes]]:
        down = [(f"are {each.state}", 1 << at) for at, each in enumerate(self.cluster.clients) if each.state != READY]
        return [each for each in (*self._refusals, *down) if each[1]]

    @cached_property
    def doubts(self) -> list[Doubt]:
        """What the server adds to a job, and drivers, are taken for granted, and said beside a count."""
        implied = [each.constraint for each in self.workload.implied]
        found = [Doubt(self.nodes, f"its `{field}` cannot be known here", True) for field in self.workload.unknown]
        found += [
            Doubt(self._answering(need, None), f"the inventory does not tell which nodes have {need.text}")
            for need in self.needs
            if need.constraint not in implied
        ]
        return [each for each in found if each.nodes & self.nodes]

    @property
    def drained(self) -> list[Client]:
        """The clients that took it before `--without` took them away."""
        gone = (each for each in self.cluster.clients if each.state == DRAINED)
        return [each for each in gone if all(need.may_meet(each) for need in self.needs)]

    @cached_property
    def why(self) -> str:
        hints = (self._instead(each) for each in self.missing if not self.cluster.private)
        return "; ".join([self.counted_reasons, *list(filter(None, hints))[:1]])

    @cached_property
    def suspects(self) -> list[GroupNeed]:
        """The needs that some client fails, starting with the one that the fewest meet."""
        met = [(sum(map(need.may_meet, self.cluster.clients)), need) for need in self.needs]
        return [need for number, need in sorted(met, key=lambda each: each[0]) if number < len(self.cluster.clients)]

    @cached_property
    def missing(self) -> list[GroupNeed]:
        """The needs that no client meets."""
        return [need for need in self.suspects if not any(map(need.may_meet, self.cluster.clients))]

    def has_key(self, key: str) -> bool:
        return any(key in each.values for each in self.cluster.clients)

    def names(self, clients: Sequence[Client]) -> str:
        """The names of the first few of these clients, or for a private cluster their number."""
        return counted(len(clients), "node") if self.cluster.private else listed(code(each.name) for each in clients)

    def _instead(self, need: GroupNeed) -> str:
        clients, key = self.cluster.clients, need.constraint.key if need.constraint else _KEYS.get(need.field, "")
        if key and not self.has_key(key):
            known = {name.partition(".")[2]: name for each in clients for name in each.values}
            guess = nearest(key.partition(".")[2], known, 0.8) if need.field == "constraint" else None
            return f"no node has {code(key)}" + (f", and the nearest key is {code(known[guess])}" if guess else "")
        if key:
            values = sorted({each.values[key] for each in clients if key in each.values} - {UNKNOWN})
            values = [*filter(None, [nearest(need.value, values)]), *values]
            return f"the nodes have {listed(code(each, 60) for each in values)} for {code(key)}" if values else ""
        if need.field in ("source", "host_network"):
            names = {
                name for each in clients for name in (each.volumes if need.field == "source" else each.networks) or ()
            }
            if need.value in names:
                return "it is read-only, so the `volume` block needs `read_only = true`"
            return f"the nearest is {code(guess)}" if (guess := nearest(need.value, sorted(names))) else ""
        if need.subject in UNITS and (most := max(each.capacity.get(need.subject, 0) for each in clients)):
            return f"the most that a node has is {most}"
        return ""
