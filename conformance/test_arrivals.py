"""Device claims, and workloads that arrive together, against the real scheduler."""

import pytest

from bot.clusters.assembly import assemble
from bot.clusters.loading import read_files
from bot.placement.cluster.state import ClusterState
from bot.placement.match.rollout import with_repository
from bot.placement.match.together import crowd_around
from bot.placement.match.verdict import match_nodes
from bot.placement.read.extraction import workloads_of
from conformance.control_plane import VETOED, ControlPlane
from conformance.manifests import pod, verdict
from conformance.random_pods import HOSTNAME, make_node
from tests.support.loopback import eventually

GROUPS = 30  # each has nodes of its own
OFFERS = {"gpu.example.com": ["0-0", "1-0"], "npu.example.com": ["1-0"], "fpga.example.com": []}


def device_object(kind, name, spec, **metadata):
    return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def template(name, *classes):
    requests = [{"name": f"card-{at}", "exactly": {"deviceClassName": each}} for at, each in enumerate(classes)]
    return device_object("ResourceClaimTemplate", name, {"spec": {"devices": {"requests": requests}}}, namespace=VETOED)


TEMPLATES = [
    *(template(each.partition(".")[0], each) for each in (*OFFERS, "classless.example.com")),
    template("both", "gpu.example.com", "npu.example.com"),
]


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("arrivals")) as started:
        started.start_api()
        started.add_namespace(VETOED)
        for group in range(GROUPS):
            for name in (f"{group}-{at}" for at in range(1 + group % 3)):
                node = make_node(name, {HOSTNAME: name, "group": str(group)})
                node["status"]["allocatable"] = node["status"]["capacity"] = {
                    "cpu": "4",
                    "memory": "4Gi",
                    "pods": "110",
                }
                started.add_node(node)
        for driver, nodes in OFFERS.items():
            selector = {"cel": {"expression": f"device.driver == '{driver}'"}}
            started.create(device_object("DeviceClass", driver, {"selectors": [selector]}))
            for node in nodes:
                pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
                spec = {"driver": driver, "nodeName": node, "pool": pool, "devices": [{"name": "card"}]}
                started.create(device_object("ResourceSlice", f"{node}-{driver}-x7k2p", spec))
        for each in TEMPLATES:
            started.create(each)
        started.start_controllers("resource-claim-controller")
        yield started


@pytest.fixture(scope="module")
def empty(plane, tmp_path_factory):
    path = tmp_path_factory.mktemp("arrivals") / "nodes.yaml"
    assert plane.snapshot("--output", str(path)).returncode == 0
    return assemble("test", read_files([str(path)]))


def pending(plane, manifests):
    """The names of the pods that stay without a node."""
    namespace = manifests[0]["metadata"]["namespace"]
    plane.add_namespace(namespace)
    for each in manifests:
        plane.create(each)
    pods = plane.judged_pods(f"/api/v1/namespaces/{namespace}/pods")
    return {each["metadata"]["name"] for each in pods if not each["spec"].get("nodeName")}


def arrived(cluster, manifests):
    now = ClusterState().running(one for each in manifests for one in workloads_of(each))
    return with_repository(cluster, now, ClusterState())


def test_a_claim_template_fits_the_nodes_that_offer_its_classes(plane, empty):
    names = [*(each["metadata"]["name"] for each in TEMPLATES), "missing"]
    pods = {
        name: pod(name, {"resourceClaims": [{"name": "card", "resourceClaimTemplateName": name}]}, VETOED)
        for name in names
    }
    for each in pods.values():
        plane.create(each)
    ours = {name: verdict(each, empty) for name, each in pods.items()}
    eventually(lambda: {"gpu", "npu", "both"} <= plane.feasible.keys())
    plane.judged_pods(f"/api/v1/namespaces/{VETOED}/pods?fieldSelector=metadata.name!=missing")
    assert {name: each.fits + each.may_fit for name, each in ours.items()} == {
        name: plane.feasible.get(name, []) for name in names
    }
    assert [name for name, each in ours.items() if each.missing_references] == ["missing"]
    plane.drop_waiting_pods(VETOED)


def test_a_crowd_leaves_a_pod_pending(plane, empty, rng):
    """Where the pods are of one size, no order is better than another, so the reverse holds too."""
    crowded = 0
    for group in range(1, GROUPS):
        sizes = rng.sample([900, 1300, 1700, 2100, 3000], 1 + group % 2)
        manifests = []
        for at in range(rng.randrange(2, 4 + 2 * (group % 3))):
            container = {
                "name": "app",
                "image": "app:1",
                "resources": {"requests": {"memory": f"{rng.choice(sizes)}Mi"}},
            }
            manifests.append(
                pod(f"web-{at}", {"containers": [container], "nodeSelector": {"group": str(group)}}, f"crowd-{group}")
            )
        cluster = arrived(empty, manifests)
        ours = any(crowd_around(each, cluster.state.deployed, cluster) for each in cluster.state.deployed)
        theirs = bool(pending(plane, manifests))
        assert ours == theirs or (theirs and len(sizes) > 1), manifests
        crowded += ours
    assert 0 < crowded < GROUPS - 1


@pytest.mark.parametrize("waits_for", ["ba", "bca", "baa", "b-", "bb", "bab-"])
def test_pods_that_wait_for_each_other_never_start(plane, empty, waits_for):
    """The pods are a, b, c and d. Each letter names the pod that the one in its position must be beside."""
    namespace, manifests = f"wait-{waits_for.replace('-', 'x')}", []
    for name, other in zip("abcd", waits_for, strict=False):
        term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": other}}}
        affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        manifests.append(pod(name, {} if other == "-" else {"affinity": affinity}, namespace))
        manifests[-1]["metadata"]["labels"] = {"app": name}
    cluster = arrived(empty, manifests)
    ours = {each.name for each in cluster.state.deployed if not match_nodes(each, cluster).feasible}
    # In this order, a pod that can start finds its neighbour at the first try.
    assert ours == pending(plane, manifests[::-1])
