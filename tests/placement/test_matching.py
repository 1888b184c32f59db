import pytest
import yaml

from bot.placement.cluster.entries import entries_of, state_of
from bot.placement.match.replicas import blocks_rollout, room_for_replicas
from bot.placement.match.runtime import with_runtime_class
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.constraints import Requirement
from bot.placement.read.extraction import workloads_of
from tests.support.placing import cluster, fits, observed, workload

NODES = (
    "{name: stg-1, labels: {code14.nl/pool: worker, kubernetes.io/hostname: stg-1}}",
    "{name: stg-2, labels: {code14.nl/pool: worker, kubernetes.io/hostname: stg-2}}",
    "{name: stg-3, labels: {code14.nl/pool: batch}, taints: ['dedicated=batch:NoSchedule']}",
)
STAGING = observed(*NODES)
APART = "affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: %s, labelSelector: {matchLabels: {app: web}}%s}]}}"
HOST_PORT = "containers: [{name: app, ports: [{containerPort: 80, hostPort: 80}]}]"
KATA = {"kind": "RuntimeClass", "metadata": {"name": "kata"}}


def test_reasons_are_counted_and_the_nearest_label_is_named():
    verdict = match_nodes(workload("nodeSelector: {node.webgrip.io/pool: worker}"), STAGING)
    assert (verdict.feasible, verdict.count) == (False, "0 of 3 nodes")
    assert verdict.why == (
        "2 lack `node.webgrip.io/pool=worker`, 1 has the untolerated taint `dedicated=batch:NoSchedule`; "
        "the nearest label is `code14.nl/pool=worker`"
    )


@pytest.mark.parametrize(
    ("spec", "nearest"),
    [
        ("nodeSelector: {code14.nl/pool: btach}", "label is `code14.nl/pool=batch`"),
        ("nodeSelector: {nodegroup: worker}", "label is `code14.nl/pool=worker`"),
        ("nodeName: stg2", "name is `stg-2`"),
        ("nodeSelector: {zigbee: 'true'}", ""),
    ],
)
def test_only_a_label_that_is_alike_is_the_nearest(spec, nearest):
    assert match_nodes(workload(spec), STAGING).why.partition("; the nearest ")[2] == nearest


def test_there_is_no_reason_when_every_node_fits():
    assert match_nodes(workload("tolerations: [{operator: Exists}]"), STAGING).why == ""


def test_a_private_cluster_shows_counts_and_reasons_only():
    private, pinned = observed(*NODES, private=True), workload("nodeSelector: {pool: worker}")
    assert match_nodes(pinned, private).why == "2 fail the node selector or affinity, 1 has an untolerated taint"


def test_a_node_name_passes_a_taint_that_only_the_scheduler_checks():
    assert match_nodes(workload("nodeName: stg-3"), STAGING).fits == ["stg-3"]
    assert match_nodes(workload("nodeName: stg-3", "DaemonSet"), STAGING).fits == []


@pytest.mark.parametrize(("label", "names"), [("cloud.google.com/gke-nodepool", ["gpu-1"]), ("pool", [])])
def test_a_managed_cluster_lets_a_pod_tolerate_the_gpu_that_it_asks_for(label, names):
    gpus = observed(f"{{name: gpu-1, labels: {{{label}: gpu}}, taints: ['nvidia.com/gpu=present:NoSchedule']}}")
    assert fits(gpus, more="containers: [{name: app, resources: {limits: {nvidia.com/gpu: 1}}}]") == names
    assert fits(gpus) == []


def test_a_volume_ignores_taints():
    term = {"matchExpressions": [{"key": "code14.nl/pool", "operator": "In", "values": ["batch"]}]}
    spec = {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}
    (volume,) = workloads_of({"apiVersion": "v1", "kind": "PersistentVolume", "spec": spec})
    assert match_nodes(volume, STAGING).fits == ["stg-3"]


def test_an_unknown_value_is_neither_had_nor_lacked():
    pools = cluster("pools: [{name: any}, {name: arm, labels: {kubernetes.io/arch: [arm64, arm]}}]")
    verdict, amd64 = match_nodes(workload(), pools), Requirement("kubernetes.io/arch", "In", ("amd64",))
    assert fits(pools, "{kubernetes.io/arch: amd64}") == ["any"]
    assert fits(pools, "{kubernetes.io/hostname: nuc-1}", "nodeName: nuc-1") == ["any", "arm"]
    assert (verdict.has_label(amd64), verdict.lacks_label(amd64), verdict.count) == (False, False, "2 of 2 pools")


def test_a_charts_runtime_class_hides_the_inventorys():
    nodes = (
        f"{{observed: true, nodes: [{', '.join(NODES)}], runtimeClasses: [{{name: kata, nodeSelector: {{old: a}}}}]}}"
    )
    scheduling = yaml.safe_load("{nodeSelector: {code14.nl/pool: batch}, tolerations: [{operator: Exists}]}")
    sandboxed = workload("runtimeClassName: kata")
    applied = with_runtime_class(sandboxed, state_of(entries_of([KATA | {"scheduling": scheduling}])).runtime_classes)
    assert match_nodes(sandboxed, cluster(nodes)).fits == []
    assert match_nodes(applied, cluster(nodes)).fits == ["stg-3"]


@pytest.mark.parametrize(
    ("pool", "spec", "room"),
    [
        ("size: 3", APART % ("kubernetes.io/hostname", ""), 3),
        ("size: 3", HOST_PORT, 3),
        ("autoscale: true", APART % ("kubernetes.io/hostname", ""), 9),
        ("labels: {zone: [a, b]}", APART % ("zone", ""), 2),
        ("labels: {zone: '*'}", APART % ("zone", ""), 9),
    ],
)
def test_a_pool_has_room_for_what_its_size_and_zones_allow(pool, spec, room):
    pools = cluster(f"pools: [{{name: workers, {pool}}}]")
    assert room_for_replicas(match_nodes(workload(spec, replicas=9), pools)).replicas == room


@pytest.mark.parametrize(
    ("more", "fields", "blocked"),
    [
        ("", {"replicas": 2}, True),
        ("", {"replicas": 1}, False),
        ("", {"replicas": 2, "strategy": {"type": "Recreate"}}, False),
        ("", {"replicas": 2, "strategy": {"rollingUpdate": {"maxUnavailable": 1}}}, False),
        (", matchLabelKeys: [pod-template-hash]", {"replicas": 2}, False),
    ],
)
def test_a_rollout_hangs_when_its_extra_pod_must_come_first_and_has_no_node(more, fields, blocked):
    found = workload(APART % ("kubernetes.io/hostname", more), **fields)
    assert bool(blocks_rollout(match_nodes(found, STAGING))) is blocked


def test_a_daemon_set_cannot_surge_beside_its_own_host_port():
    surging = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    assert blocks_rollout(match_nodes(workload(HOST_PORT, "DaemonSet", updateStrategy=surging), STAGING))
    assert not blocks_rollout(match_nodes(workload(HOST_PORT, "DaemonSet"), STAGING))
