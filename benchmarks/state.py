"""Judging 1,000 workloads against a cluster with running pods, and reading a kubectl dump of such a cluster."""

import json
import random
import subprocess
import sys
import time

import yaml

from benchmarks.matching import POOL, POOLS, RULES, deployment, facts_on
from bot.clusters.assembly import assemble
from bot.clusters.formats.kubectl import inventory_of
from bot.placement.match.room import match_now
from bot.placement.pod.constraints import HOSTNAME
from bot.placement.pod.labels import ARCH, OS, ZONE
from bot.placement.pod.parsing import REQUIRED
from bot.placement.read.extraction import workloads_of
from bot.rules import all_rules

NODES, PODS_A_NODE = 500, 30
_RULES = (*RULES, "no-room", "missing-reference", "volume-conflict", "invalid-constraint")
_PEAK = """
import sys
from bot.clusters.loading import read_files
from bot.clusters.assembly import assemble
cluster = assemble("dump", read_files(sys.argv[1:]))
assert len(cluster.nodes) == {nodes}
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def growth() -> float:
    """The time for 5,000 nodes with 150,000 pods, as a multiple of that for 500 with 15,000."""
    rng = random.Random(1)
    workloads = tuple(each for number in range(1000) for each in workloads_of(_deployment(number, rng)))
    inventories = [inventory_of(_objects(nodes)) for nodes in (NODES, 10 * NODES)]
    rounds = [[_seconds(workloads, each) for each in inventories] for _ in range(2)]
    small, large = map(min, zip(*rounds, strict=True))
    return large / small


def dump_memory(folder, output) -> float:
    """The peak of a process that reads what `kubectl get nodes,pods… -o OUTPUT` prints, over the size of that."""
    dump = folder / f"dump.{output}"
    whole = {"apiVersion": "v1", "items": list(_objects(NODES)), "kind": "List"}
    # Through JSON, since YAML would write what the objects share as aliases.
    text = json.dumps(whole, indent=4, sort_keys=True)
    dump.write_text(text if output == "json" else yaml.dump(json.loads(text), Dumper=yaml.CSafeDumper))
    peak = subprocess.check_output([sys.executable, "-c", _PEAK.format(nodes=NODES), dump])
    return int(peak) * 1024 / dump.stat().st_size


def _seconds(workloads, inventory):
    """All that a review and `fit` ask of a cluster, building and indexing it included."""
    start = time.process_time()
    cluster = assemble("runner", [inventory])
    facts = facts_on(cluster, workloads)
    said = {name: [fault.reason or fault.detail for fault in all_rules()[name].check(facts)] for name in _RULES}
    counts = [match_now(each, cluster)[1].replicas for each in workloads]
    assert said["no-room"] and said["unschedulable"] and any(counts)
    return time.process_time() - start


def _deployment(number, rng):
    manifest = deployment(f"app-{number}", rng)
    manifest["metadata"]["namespace"] = f"team-{number % 50}"
    spec = manifest["spec"]["template"]["spec"]
    requests = {"cpu": rng.choice(["100m", "1", "4", "12"]), "memory": rng.choice(["256Mi", "2Gi", "16Gi", "56Gi"])}
    ports = [{"containerPort": 9100, "hostPort": 9100}] if number % 50 == 0 else []
    spec["containers"] = [{"name": "app", "resources": {"requests": requests}, "ports": ports}]
    if number % 10 == 0:
        spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": f"data-{number}"}}]
    return manifest


def _objects(nodes):
    """Each node has one pod of a DaemonSet and two bound volumes. Each app has 15 pods at most."""
    rng = random.Random(nodes)
    yield from map(_node, range(nodes))
    yield {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": "disk"},
        "provisioner": "a/b",
    }
    for number in range(2 * nodes):
        yield from _bound_volume(number)
    for number in range(nodes * PODS_A_NODE):
        is_daemon = number < nodes
        yield _pod(
            number, -1 if is_daemon else number % (2 * nodes), number if is_daemon else rng.randrange(nodes), rng
        )


def _node(number):
    name, pool = f"node-{number}", number % POOLS
    labels = {HOSTNAME: name, OS: "linux", ARCH: "amd64", ZONE: f"zone-{number % 3}", POOL: f"pool-{pool}"}
    room = {"cpu": "15890m", "memory": f"{64_000_000 + number}Ki", "pods": "110", "ephemeral-storage": "100Gi"}
    taints = [{"key": "dedicated", "value": f"pool-{pool}", "effect": "NoSchedule"}] if pool % 4 == 0 else []
    status = {"allocatable": room, "capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    metadata = {"name": name, "labels": labels}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": taints}, "status": status}


def _bound_volume(number):
    claim = {"name": f"data-{number}", "namespace": f"team-{number % 50}"}
    common = {"accessModes": ["ReadWriteOnce"], "storageClassName": "disk"}
    zone = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [f"zone-{number % 3}"]}]}
    where = {"claimRef": claim, "nodeAffinity": {"required": {"nodeSelectorTerms": [zone]}}}
    for kind, metadata, spec in (
        ("PersistentVolume", {"name": f"volume-{number}"}, where | {"capacity": {"storage": "10Gi"}}),
        ("PersistentVolumeClaim", claim, {"volumeName": f"volume-{number}"}),
    ):
        yield {
            "apiVersion": "v1",
            "kind": kind,
            "metadata": metadata,
            "spec": common | spec,
            "status": {"phase": "Bound"},
        }


def _pod(number, app, node, rng):
    name = "exporter" if app < 0 else f"app-{app}"
    container = {
        "name": "app",
        "image": f"registry.example/{name}:1.0",
        "env": [{"name": f"SETTING_{each}", "value": f"value-{number}"} for each in range(4)],
        "ports": [{"containerPort": 9100, "protocol": "TCP"} | ({"hostPort": 9100} if app < 0 else {})],
        "resources": {"requests": {"cpu": f"{rng.randint(1, 60)}0m", "memory": f"{rng.randint(64, 2048)}Mi"}},
    }
    spec = {"nodeName": f"node-{node}", "containers": [container], "priority": 0}
    if app % 5 == 0:
        apart = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": name}}}
        spec["affinity"] = {"podAntiAffinity": {REQUIRED: [apart]}}
    metadata = {
        "name": f"{name}-5d9c7b6f4-{number:05x}",
        "namespace": f"team-{app % 50}",
        "labels": {"app": name, "pod-template-hash": "5d9c7b6f4"},
        "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{name}-5d9c7b6f4"}],
    }
    conditions = [{"type": each, "status": "True"} for each in ("Initialized", "Ready", "PodScheduled")]
    status = {"phase": "Running", "conditions": conditions}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status}
