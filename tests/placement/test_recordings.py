"""What kube-scheduler and the API server of Kubernetes 1.34.3 decided. `make conformance` asks them afresh."""

import json
from pathlib import Path

import pytest

from bot.clusters.snapshot import snapshot
from bot.placement.match.replicas import room_for_replicas
from bot.placement.match.room import match_now
from bot.placement.match.verdict import match_nodes
from bot.placement.read.extraction import workloads_of
from tests.support.placing import cluster, facts, faults, inventory, workload


def recording(name):
    return json.loads((Path(__file__).parent / "recordings" / f"{name}.json").read_text())


def test_each_pod_fits_the_nodes_that_the_scheduler_found():
    recorded = recording("pods")
    nodes = cluster(json.dumps(recorded["nodes"]))
    for pod in recorded["pods"]:
        found = workload(json.dumps(pod["spec"]), "Pod")
        assert (match_nodes(found, nodes).fits, found.problems) == (pod["fits"], ()), pod["name"]
        refused = sum(match_nodes(found, nodes).first_reasons.values())
        assert refused.bit_count() == nodes.size - len(pod["fits"])


@pytest.mark.parametrize("through_snapshot", [False, True])
def test_each_pod_fits_the_nodes_that_the_scheduler_found_in_a_busy_cluster(through_snapshot):
    for recorded in recording("state"):
        text = json.dumps(recorded["objects"])
        busy = cluster(snapshot([inventory(text)], with_pods=True) if through_snapshot else text)
        for pod in recorded["pods"]:
            (found,) = workloads_of(pod["manifest"])
            assert match_now(found, busy)[0].fits == pod["fits"], pod


@pytest.mark.parametrize("case", recording("replicas"), ids=lambda case: case["name"])
def test_as_many_replicas_get_a_node(case):
    (found,) = workloads_of(case["manifest"])
    assert room_for_replicas(match_nodes(found, cluster(json.dumps(case["nodes"])))).replicas == case["scheduled"]


@pytest.mark.parametrize("case", recording("validation"), ids=lambda case: case["name"])
def test_what_the_api_server_rejects_is_one_rules_error(case):
    raised = [
        rule
        for found in workloads_of(case["manifest"])
        for rule in ("invalid-constraint", "selects-all")
        if faults(rule, facts(found))
    ]
    assert len(raised) == (0 if case["accepted"] else 1)
