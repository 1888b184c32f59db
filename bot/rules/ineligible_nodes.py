"""Only cordoned or not-ready nodes match: running pods stay, and the next rollout hangs."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.match.filters import DOWN, Reason
from bot.placement.match.stranding import suspects
from bot.rules._clusters import clue, is_unrendered, on
from bot.rules.base import CLUSTERS, Fault, named, rule


@rule(
    "ineligible-nodes",
    Severity.WARNING,
    remedy="Uncordon or repair a matching node, or let another node match.",
    headline=Headline(60, "workload", "will hang at the next rollout"),
)
def ineligible_nodes(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict():
        if not verdict.despite(Reason.NOT_ADMITTED) and (down := verdict.despite(*DOWN, Reason.NOT_ADMITTED)):
            unless = ", unless its chart, which was not rendered, tolerates that" if is_unrendered(workload) else ""
            yield Fault(
                workload,
                "nodes",
                (
                    f"{named(workload)} matches only cordoned or not-ready nodes on ",
                    CLUSTERS,
                    f". A pod that runs there can stay, but a new one gets no node{unless}.",
                ),
                where=next((clue(need, verdict) for need in suspects(verdict)), None),
                cluster=verdict.cluster.name,
                detail=f"{on(verdict)} it matches {verdict.names(down)}.",
                cause=f"{verdict.cluster.name}: ineligible nodes",
            )
