"""Which clients of a cluster accept a task group, and why the others do not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from bot.nomad.clients import DRAINED, READY, Client, NomadCluster
from bot.nomad.groups import TaskGroup
from bot.nomad.needs import UNITS, Need, needs_of
from bot.placement.constraints import UNKNOWN
from bot.support.words import code, conjugated, counted, listed, nearest

_REASONS = 6
_KEYS = {"datacenters": "node.datacenter", "node_pool": "node.pool"}


class Verdict:
    """A task group, alone on the empty clients of a cluster. Its texts hide a private cluster's names and values."""

    def __init__(self, workload: TaskGroup, cluster: NomadCluster) -> None:
        self.workload, self.cluster = workload, cluster
        self.needs = needs_of(workload)
        self._clauses = [self._refusal(each) for each in cluster.clients]
        # Those that would take it if they were ready and eligible.
        self.matching = [each for each, clause in zip(cluster.clients, self._clauses, strict=True) if not clause]
        self.clients = [each for each in self.matching if each.state == READY]

    def _refusal(self, client: Client) -> str:
        if client.state == DRAINED:
            return "are drained"
        if self.workload.objections:
            return "are not asked, since the server refuses the job"
        return next((need.clause for need in self.needs if not need.test(client)), "")

    @property
    def feasible(self) -> bool:
        return bool(self.clients)

    @property
    def fits(self) -> list[str]:
        return [each.name for each in self.clients]

    @property
    def count(self) -> str:
        totals, fitting = (Counter(each.is_pool for each in some) for some in (self.cluster.clients, self.clients))
        nouns = ((False, "node"), (True, "agent file"))
        return " and ".join(f"{fitting[kind]} of {counted(totals[kind], noun)}" for kind, noun in nouns if totals[kind])

    @property
    def drained(self) -> list[Client]:
        """The clients that took it before `--without` took them away."""
        gone = (each for each in self.cluster.clients if each.state == DRAINED)
        return [each for each in gone if all(need.test(each) for need in self.needs)]

    def reasons(self) -> Iterator[tuple[Client, str]]:
        """Each client, and the first thing that is wrong with it or nothing, as a clause in the plural."""
        for client, clause in zip(self.cluster.clients, self._clauses, strict=True):
            yield client, clause or ("" if client.state == READY else f"are {client.state}")

    @cached_property
    def why(self) -> str:
        """The count of reasons, and what the cluster has in place of a need that nothing meets."""
        counts = Counter(clause for _, clause in self.reasons() if clause).most_common()
        if rest := sum(number for _, number in counts[_REASONS:]):
            counts[_REASONS:] = [("fail for other reasons", rest)]
        reasons = ", ".join(f"{number} {conjugated(clause, number)}" for clause, number in counts)
        hints = (self._instead(each) for each in self.missing if not self.cluster.private)
        return "; ".join([reasons, *list(filter(None, hints))[:1]])

    @cached_property
    def suspects(self) -> list[Need]:
        """The needs that some client fails, starting with the one that the fewest meet."""
        met = [(sum(map(need.test, self.cluster.clients)), need) for need in self.needs]
        return [need for number, need in sorted(met, key=lambda each: each[0]) if number < len(self.cluster.clients)]

    @cached_property
    def missing(self) -> list[Need]:
        """The needs that no client meets."""
        return [need for need in self.suspects if not any(map(need.test, self.cluster.clients))]

    def has_key(self, key: str) -> bool:
        return any(key in each.values for each in self.cluster.clients)

    def names(self, clients: Sequence[Client]) -> str:
        """The names of the first few of these clients, or for a private cluster their number."""
        return counted(len(clients), "node") if self.cluster.private else listed(code(each.name) for each in clients)

    def _instead(self, need: Need) -> str:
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
