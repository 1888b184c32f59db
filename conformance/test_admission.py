"""Pod Security and evictions, against the real API server and its disruption controller."""

import itertools
import json

import pytest

from bot.placement.cluster.entries import entries_of
from bot.placement.match.admission import ENFORCE, rejections
from bot.placement.match.budgets import blocker_of
from bot.placement.match.rollout import deployed_state
from bot.placement.read.extraction import workloads_of
from bot.support import values
from conformance.control_plane import ControlPlane, path_of
from conformance.manifests import LABELS, controller, pod
from tests.support.loopback import eventually

LEVELS = ("privileged", "baseline", "restricted")
HARDENED = {
    "allowPrivilegeEscalation": False,
    "runAsNonRoot": True,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
OF_EITHER = [
    *({"runAsNonRoot": each} for each in (True, False)),
    *({"runAsUser": each} for each in (0, 1000)),
    *(
        {name: {"type": each}}
        for name in ("seccompProfile", "appArmorProfile")
        for each in ("Unconfined", "RuntimeDefault")
    ),
    *(
        {"seLinuxOptions": each}
        for each in ({"type": "spc_t"}, {"type": "container_t"}, {"user": "u"}, {"level": "s0"})
    ),
]
OF_CONTAINER = [
    *({"securityContext": each} for each in OF_EITHER),
    *({"securityContext": {name: None}} for name in HARDENED),
    *(
        {"securityContext": {"capabilities": {"add": [each]}}}
        for each in ("NET_ADMIN", "NET_RAW", "CHOWN", "NET_BIND_SERVICE")
    ),
    *({"securityContext": {"privileged": each, "allowPrivilegeEscalation": each}} for each in (True, False)),
    *({"ports": [{"containerPort": 80, "hostPort": each}]} for each in (0, 80)),
]
OF_POD = [
    *({"securityContext": each} for each in OF_EITHER),
    *({name: each} for name in ("hostNetwork", "hostPID", "hostIPC") for each in (True, False)),
    *(
        {"securityContext": {"sysctls": [{"name": f"net.ipv4.{each}", "value": "1"}]}}
        for each in ("ip_forward", "tcp_syncookies")
    ),
    *(
        {"volumes": [{"name": "data", **each}]}
        for each in ({"hostPath": {"path": "/"}}, {"emptyDir": {}}, {"nfs": {"server": "nas", "path": "/"}})
    ),
]


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("admission")) as started:
        started.start_api()
        started.start_controllers("disruption,replicaset")
        yield started


def state_of(*objects):
    return deployed_state(entries_of(objects)).running(one for each in objects for one in workloads_of(each))


def random_spec(rng):
    def container(name):
        return values.merge(
            {"name": name, "image": "app:1", "securityContext": HARDENED}, *rng.sample(OF_CONTAINER, rng.randrange(2))
        )

    containers = {"containers": [container("app")], "initContainers": [container("init")] * rng.randrange(2)}
    return values.merge(containers, *rng.sample(OF_POD, rng.randrange(3)))


@pytest.mark.parametrize("level", LEVELS)
def test_pod_security_refuses_the_same_pods(plane, rng, level):
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": level, "labels": {ENFORCE: level}}}
    plane.create(namespace)
    state, refused = state_of(namespace), 0
    for manifest in (pod("web", random_spec(rng), level) for _ in range(300)):
        status, body = plane.request("POST", f"{path_of(manifest)}?dryRun=All", manifest)
        if b"may not be specified when 'hostNetwork' is true" in body:
            continue  # a sysctl of the network, which is invalid there at any level
        assert status == 201 or b"violates PodSecurity" in body, body
        (workload,) = workloads_of(manifest)
        assert any(rejections(workload, state)) == (status == 403), (manifest, body)
        refused += status == 403
    assert refused == 0 if level == "privileged" else 30 < refused < 270


def test_a_budget_blocks_the_same_evictions(plane):
    amounts = [
        *([{"minAvailable": each}] for each in (0, 1, 2, 3, "50%", "67%", "100%")),
        *([{"maxUnavailable": each}] for each in (0, 1, "0%", "10%")),
        [{"maxUnavailable": 1}, {"minAvailable": 0}],
    ]
    scenes = {f"drain-{at}": each for at, each in enumerate(itertools.product((1, 2, 3), amounts))}
    ours = {name: _deploy(plane, name, *scene) for name, scene in scenes.items()}
    theirs = {name: _is_blocked(plane, name, replicas) for name, (replicas, _) in scenes.items()}
    assert {name: scenes[name] for name in scenes if ours[name] != theirs[name]} == {}
    assert set(theirs.values()) == {True, False}


def _deploy(plane, namespace, replicas, amounts):
    """Whether we take its pods to be blocked."""
    plane.add_namespace(namespace)
    budgets = [
        {
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": {"name": f"web-{at}", "namespace": namespace},
            "spec": {"selector": {"matchLabels": LABELS}, **each},
        }
        for at, each in enumerate(amounts)
    ]
    objects = [controller("ReplicaSet", "web", {"nodeName": "any"}, namespace, replicas=replicas), *budgets]
    for each in objects:
        plane.create(each)
    state = state_of(*objects)
    return blocker_of(state.deployed[0], state) is not None


def _is_blocked(plane, namespace, replicas):
    """Whether the API server refuses an eviction once all pods are ready."""
    pods, budgets = (
        f"/api/v1/namespaces/{namespace}/pods",
        f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets",
    )
    eventually(lambda: len(plane.call("GET", pods)["items"]) == replicas)
    names = [each["metadata"]["name"] for each in plane.call("GET", pods)["items"]]
    for name in names:
        ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        plane.call("PATCH", f"{pods}/{name}/status", {"status": ready})
    # The controller keeps only one of two overlapping budgets up to date.
    eventually(
        lambda: any(each["status"]["currentHealthy"] == replicas for each in plane.call("GET", budgets)["items"])
    )
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": names[0]}}
    status, body = plane.request("POST", f"{pods}/{names[0]}/eviction?dryRun=All", eviction)
    assert status == 201 or "isruption" in json.loads(body)["message"], body
    return status != 201
