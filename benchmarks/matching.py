"""Matching 1,000 workloads against 5,000 nodes in 20 pools, as a multiple of matching them against 500."""

import random
import time

from bot.model.facts import Facts
from bot.model.rendering import Variant
from bot.placement.cluster.nodes import Cluster, Node, Taint
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.constraints import HOSTNAME
from bot.placement.pod.labels import ARCH, OS, ZONE
from bot.placement.pod.parsing import REQUIRED
from bot.placement.read.extraction import workloads_of
from bot.rules import all_rules

POOLS, POOL = 20, "example.com/pool"
RULES = ("unschedulable", "ineligible-nodes", "replicas-dont-fit", "control-plane-exposure", "stale-toleration")


def measure() -> float:
    workloads = _workloads(random.Random(1))
    small, large = (min(_seconds(workloads, size) for _ in range(3)) for size in (500, 5000))
    return large / small


def _seconds(workloads, size):
    """All that a review asks of a cluster, indexing its nodes included."""
    cluster = Cluster("runner", tuple(map(_node, range(size))))
    start = time.process_time()
    facts = facts_on(cluster, workloads)
    said = [fault.reason or fault.detail for name in RULES for fault in all_rules()[name].check(facts)]
    said += [verdict.count + verdict.why for verdict in facts.verdicts.values()]
    return time.process_time() - start


def facts_on(cluster, workloads):
    verdicts = {(each.key, cluster.name): match_nodes(each, cluster) for each in workloads}
    return Facts(Variant("bench", bound=True), workloads, workloads, (cluster,), verdicts, (cluster,))


def _node(number):
    name, pool = f"node-{number}", number % POOLS
    labels = {HOSTNAME: name, OS: "linux", ARCH: "amd64", ZONE: f"zone-{number % 3}", POOL: f"pool-{pool}"}
    return Node(name, labels, (Taint("dedicated", f"pool-{pool}"),) if pool % 4 == 0 else (), number % 97 == 0)


def _workloads(rng):
    return tuple(each for number in range(1000) for each in workloads_of(deployment(f"app-{number}", rng)))


def deployment(name, rng):
    pool, selector = f"pool-{rng.randrange(POOLS + 2)}", {"matchLabels": {"app": name}}
    spec = {
        "nodeSelector": rng.choice(
            [{}, {POOL: pool}, {POOL: pool, OS: "linux"}, {HOSTNAME: f"node-{rng.randrange(500)}"}]
        ),
        "tolerations": rng.choice([[], [{"key": "dedicated", "value": pool}]]),
        "affinity": rng.choice(
            [{}, {"podAntiAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": selector}]}}]
        ),
        "topologySpreadConstraints": [
            {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
            for key in rng.sample([ZONE, HOSTNAME], rng.randrange(3))
        ],
    }
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"replicas": rng.randint(1, 6), "selector": selector, "template": template},
    }


if __name__ == "__main__":
    print(f"5,000 nodes take {measure():.2f} times as long as 500")
