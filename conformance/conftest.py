import os
import random

import pytest

from bot.clusters.assembly import assemble
from bot.clusters.loading import read_files
from conformance.control_plane import KUBERNETES, ControlPlane
from conformance.random_pods import RUNTIME_CLASS, random_nodes

SEED = int(os.environ.get("SEED") or random.randrange(10**6))


def pytest_report_header():
    return f"Kubernetes {KUBERNETES}; to repeat this run: make conformance SEED={SEED}"


@pytest.fixture(scope="session")
def seed():
    return SEED


@pytest.fixture
def rng(request):
    return random.Random(f"{SEED} {request.node.name}")


@pytest.fixture(scope="session")
def nodes():
    return random_nodes(random.Random(SEED))


@pytest.fixture(scope="session")
def kubernetes(tmp_path_factory, nodes):
    with ControlPlane(tmp_path_factory.mktemp("kubernetes")) as plane:
        plane.start_api()
        for node in nodes:
            plane.add_node(node)
        plane.call("POST", "/apis/node.k8s.io/v1/runtimeclasses", RUNTIME_CLASS)
        plane.start_controllers("daemonset")
        yield plane


@pytest.fixture(scope="session")
def take_snapshot(kubernetes):
    return kubernetes.snapshot


@pytest.fixture(scope="session")
def cluster(take_snapshot, tmp_path_factory):
    """Every verdict of ours is reached from a snapshot of the server."""
    path = tmp_path_factory.mktemp("snapshot") / "nodes.yaml"
    done = take_snapshot("--output", str(path))
    assert (done.returncode, done.stderr) == (0, f"Wrote {path}. List it under `clusters` in .placement.yaml.\n")
    return assemble("test", read_files([str(path)]))
