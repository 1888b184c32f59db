import pytest

from bot.model.options import Options
from bot.review import audit_drain
from tests.support.estates import HOST, estate, node, workload

NODES = [node("a", {"disk": "ssd"}), node("b"), node("c")]
SIZE = {"cpu": 4, "memory": "4Gi"}
MOUNTS = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]


def drained(repo, *names):
    return audit_drain(repo.path, names, options=Options(offline=True))


def found(review):
    return {(each.workload, each.rule, str(each.severity), each.status) for each in review.findings}


def pod(name, memory, **labels):
    return {"name": name, "namespace": "apps", "labels": {"app": name, **labels}, "requests": {"memory": memory}}


def test_only_what_the_drain_strands_is_new(tmp_path):
    objects = [workload("any"), workload("db", nodeSelector={"disk": "ssd"}), workload("gpu", nodeSelector={"g": "1"})]
    repo = estate(tmp_path, NODES, objects)
    review = drained(repo, "a")
    assert found(review) == {
        ("Deployment/db", "unschedulable", "error", "new"),
        ("Deployment/gpu", "unschedulable", "error", "existing"),
    }
    line = (repo.path / "apps/all.yaml").read_text().splitlines()[review.findings[0].location.line - 1]
    assert (line.strip(), "1 is drained" in review.findings[0].message) == ("disk: ssd", True)
    assert drained(repo, "b").outcome == "passed"


@pytest.mark.parametrize(
    "tie", [{"nodeName": "a"}, {"nodeSelector": {HOST: "a"}, "tolerations": [{"operator": "Exists"}]}]
)
def test_nothing_stays_on_a_drained_node(tmp_path, tie):
    assert found(drained(estate(tmp_path, NODES, [workload("db", **tie)]), "a")) == {
        ("Deployment/db", "unschedulable", "error", "new")
    }


def test_all_nodes_can_go(tmp_path):
    assert len(drained(estate(tmp_path, NODES, [workload("web")]), "a", "b", "c").failing) == 1


def test_a_daemon_set_matters_only_if_it_loses_its_last_node(tmp_path):
    objects = [workload("logs", "DaemonSet"), workload("usb", "DaemonSet", nodeSelector={HOST: "a"})]
    assert found(drained(estate(tmp_path, NODES, objects), "a")) == {
        ("DaemonSet/usb", "unschedulable", "warning", "new")
    }


def test_a_local_volume_goes_with_its_node(tmp_path):
    terms = [{"matchExpressions": [{"key": HOST, "operator": "In", "values": ["a"]}]}]
    state = {
        "claims": [{"name": "data", "namespace": "apps", "volumeName": "pv", "bound": True}],
        "volumes": [{"name": "pv", "claim": "apps/data", "phase": "Bound", "nodeSelectorTerms": terms}],
    }
    repo = estate(tmp_path, NODES, [workload("db", volumes=MOUNTS)], **state)
    assert "the claim `data` can be mounted on `a` only" in drained(repo, "a").failing[0].message
    assert drained(repo, "b").outcome == "passed"


def test_a_local_volume_on_an_unknown_node_is_not_checked(tmp_path):
    claim = {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": "data", "namespace": "apps"},
        "spec": {"storageClassName": "local-path", "accessModes": ["ReadWriteOnce"]},
    }
    repo = estate(tmp_path, NODES, [claim, workload("db", volumes=MOUNTS)])
    assert "the volume of `data` is on one node's own disk" in drained(repo, "a").unchecked[0].reason


def test_the_evicted_pods_need_room_together(tmp_path):
    pods = [pod("one", "3Gi"), pod("two", "3Gi"), pod("agent", "2Gi", **{"pod-template-generation": "1"})]
    nodes = [node("a", allocatable=SIZE | {"memory": "8Gi"}, pods=pods), node("b", allocatable=SIZE)]
    review = drained(estate(tmp_path, nodes, [workload("one", memory="3Gi"), workload("two", memory="3Gi")]), "a")
    assert found(review) == {("Deployment/two", "no-room", "warning", "new")}
    assert "`home` without `a`: 2 running pods must move, and no node is left for 1: `apps/two`." in review.notices


def test_pods_from_elsewhere_move_too(tmp_path):
    nodes = [
        node("a", allocatable=SIZE, pods=[pod("foreign", "3Gi")]),
        node("b", allocatable=SIZE, pods=[pod("x", "2Gi")]),
    ]
    assert (
        "no node is left for 1: `apps/foreign`" in drained(estate(tmp_path, nodes, [workload("web")]), "a").notices[-1]
    )


def test_replicas_that_keep_apart_lose_one(tmp_path):
    term = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": "db"}}}
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    assert found(drained(estate(tmp_path, NODES, [workload("db", replicas=3, affinity=apart)]), "a")) == {
        ("Deployment/db", "replicas-dont-fit", "warning", "new")
    }


def test_what_was_too_large_for_the_node_anyway_is_not_new(tmp_path):
    repo = estate(tmp_path, [node("a", allocatable=SIZE)], [workload("db", memory="9Gi")])
    assert found(drained(repo, "a")) == {("Deployment/db", "unschedulable", "error", "existing")}
