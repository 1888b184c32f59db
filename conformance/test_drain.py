"""`map --without` against what the real scheduler does once that node is cordoned and its pods are evicted."""

import pytest

from bot.model.map import Standing
from bot.model.options import Options
from bot.review.select.revisions import Revisions
from bot.review.views.map import map_of
from conformance.control_plane import ControlPlane
from tests.support.estates import HOST, estate, workload
from tests.support.loopback import eventually

NAMES = [f"n{number}" for number in range(5)]
SIZE = {"cpu": "8", "memory": "4Gi", "pods": "110"}
PODS = "/api/v1/namespaces/apps/pods"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def apart(name):
    return {"podAntiAffinity": {REQUIRED: [{"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": name}}}]}}


def local_claim(name, node):
    """A volume on that node's disk, and the claim that is bound to it."""
    stored = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    terms = [{"matchExpressions": [{"key": HOST, "operator": "In", "values": [node]}]}]
    volume = {
        "capacity": {"storage": "1Gi"},
        "local": {"path": "/data"},
        "claimRef": {"namespace": "apps", "name": name},
    }
    volume["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}
    claim = {"resources": {"requests": {"storage": "1Gi"}}, "volumeName": name}
    bound = {"name": name, "namespace": "apps", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    for kind, metadata, spec in (("PersistentVolume", {"name": name}, volume), ("PersistentVolumeClaim", bound, claim)):
        yield {
            "apiVersion": "v1",
            "kind": kind,
            "metadata": metadata,
            "spec": stored | spec,
            "status": {"phase": "Bound"},
        }


@pytest.fixture
def plane(tmp_path, rng):
    with ControlPlane(tmp_path) as plane:
        plane.start_api()
        for name in NAMES:
            labels = {HOST: name, "disk": rng.choice("abc"), "pool": "small" if name in NAMES[:2] else "large"}
            status = {"capacity": SIZE, "allocatable": SIZE, "conditions": [{"type": "Ready", "status": "True"}]}
            plane.add_node({"metadata": {"name": name, "labels": labels}, "spec": {"taints": []}, "status": status})
        plane.add_namespace("apps")
        plane.start_controllers("deployment,replicaset,statefulset")
        yield plane


def settled(plane, count):
    """The pods, once there are that many and the scheduler has judged each."""
    eventually(lambda: len(plane.call("GET", PODS)["items"]) == count, pause=0.25)
    return plane.judged_pods(PODS)


@pytest.mark.parametrize("whole_pool", [False, True])
def test_a_drain_strands_the_workloads_and_pods_that_the_map_names(plane, rng, tmp_path, whole_pool):
    disks = {each["metadata"]["labels"]["disk"] for each in plane.call("GET", "/api/v1/nodes")["items"]}
    drained = NAMES[:2] if whole_pool else [rng.choice(NAMES)]
    store = workload("store", "StatefulSet")
    template = {"metadata": {"name": "data"}, "spec": next(reversed(list(local_claim("", ""))))["spec"]}
    store["spec"] |= {"replicas": 3, "podManagementPolicy": "Parallel", "volumeClaimTemplates": [template]}
    own = [
        store,
        workload("any", replicas=3),
        workload("everywhere", replicas=5, affinity=apart("everywhere")),
        workload("some", replicas=rng.randint(2, 4), affinity=apart("some")),
        *(workload(f"disk-{each}", nodeSelector={"disk": each}) for each in sorted(disks)),
        *(workload(f"pinned-{each}", nodeSelector={HOST: each}) for each in rng.sample(NAMES, 2)),
    ]
    foreign = workload("foreign", replicas=rng.randint(4, 5), memory="3Gi")
    homes = rng.sample([drained[0], *rng.sample(NAMES, 2)], 3)
    claims = [each for at, home in enumerate(homes) for each in local_claim(f"data-store-{at}", home)]
    for each in (*claims, *own, foreign):
        plane.create(each)
    count = sum(each["spec"]["replicas"] for each in (*own, foreign))
    eventually(lambda: all("nodeName" in each["spec"] for each in settled(plane, count)), pause=0.5)
    snapshot = plane.snapshot("--pods")
    repo = estate(tmp_path / "repo", [], own, {"home.yaml": snapshot.stdout})
    without = ["small"] if whole_pool else drained
    (ours,) = map_of(Revisions.of_one(repo.path, None, Options(offline=True)), without).clusters

    for name in drained:
        plane.call("PATCH", f"/api/v1/nodes/{name}", {"spec": {"unschedulable": True}})
    for name in drained:
        plane.call("DELETE", f"{PODS}?gracePeriodSeconds=0&fieldSelector=spec.nodeName={name}")
    pods = settled(plane, count)
    assert not [each for each in pods if each["spec"].get("nodeName") in drained]
    pending = [each["metadata"]["labels"]["app"] for each in pods if "nodeName" not in each["spec"]]

    losing = {row.workload.partition("/")[2] for row in ours.rows if row.standing <= Standing.LOSES_REPLICA}
    assert losing == set(pending) - {"foreign"} >= {"store", "everywhere"}
    assert ours.stranded_pods == pending.count("foreign")
