"""An image has no build for the system or architecture of a node that may take its pod."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.match.filters import DOWN
from bot.placement.match.platforms import by_platform
from bot.placement.pod.labels import ARCH, OS
from bot.rules._clusters import on
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import code, listed

# A node of the first platform usually runs builds for the second too.
_ALSO_RUNS = {"linux/arm64": "linux/arm", "linux/amd64": "linux/386"}


@rule(
    "wrong-platform",
    Severity.WARNING,
    remedy=f"Use an image that is built for every node, or select nodes by `{ARCH}` and `{OS}`.",
    headline=Headline(58, "workload", "may land on a node that cannot run the image"),
)
def wrong_platform(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict() if facts.images.platforms else ():
        for image in workload.images if workload.replicas else ():
            built = facts.images.platforms.get(image, ())
            lacking = {
                name: nodes
                for name, nodes in by_platform(verdict).items()
                if {name, _ALSO_RUNS.get(name)}.isdisjoint(built)
            }
            if not (built and (nodes := sum(lacking.values()) & verdict.sure)):
                continue
            repository, slash, last = image.partition("@")[0].rpartition("/")
            name = repository + slash + last.partition(":")[0]
            is_everywhere = nodes == verdict.despite(*DOWN)
            effect = "has no node that can run it" if is_everywhere else "may land on a node that cannot run it"
            there = "of another platform" if verdict.cluster.private else f"({listed(map(code, lacking))})"
            yield Fault(
                workload,
                name,
                (
                    f"{code(image)} is built only for {listed(map(code, built))}, and {named(workload)} {effect} on ",
                    CLUSTERS,
                    ".",
                ),
                Clue("image", name),
                verdict.cluster.name,
                f"{on(verdict)} it fits {verdict.names(nodes)} {there}.",
                severity=Severity.ERROR if is_everywhere else None,
            )
