"""Our verdicts against those of admission and kube-scheduler, in a cluster that already runs something."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
import yaml

from bot.clusters import live
from bot.clusters.assembly import assemble
from bot.clusters.loading import read_files
from bot.model.options import LiveCluster
from bot.placement.cluster.entries import SECTIONS
from bot.placement.cluster.references import claims_of
from bot.placement.match.filters.volumes import bind, common_nodes
from bot.placement.match.room import match_now
from bot.placement.read.extraction import workloads_of
from bot.support import tools
from conformance.control_plane import HOST, KUBERNETES, ControlPlane, path_of
from conformance.manifests import controller, verdict
from conformance.random_state import NAMESPACES, PRIVATE, SETS, BusyCluster, claim_spec, container, thing
from tests.support.github import github_up
from tests.support.loopback import eventually
from tests.support.projects import GitHubProject
from tests.support.running import bot_up, for_github

PODS = int(os.environ.get("PODS") or 600) // 2
CHART = Path(__file__).parents[1] / "deploy" / "chart"


@pytest.fixture(scope="module")
def world(seed):
    return BusyCluster(random.Random(seed))


@pytest.fixture(scope="module")
def busy(world, tmp_path_factory):
    """The control plane. It binds no pod outside the namespace `default`."""
    with ControlPlane(tmp_path_factory.mktemp("busy"), binds=lambda namespace: namespace == "default") as plane:
        plane.start_api()
        for node in world.nodes:
            plane.add_node(node)
        for each in world.objects:
            plane.create(each)
        plane.start_controllers("statefulset")
        yield plane


@pytest.fixture(scope="module")
def token(busy):
    """That of the bot's own account, with the role that the deploy chart gives it."""
    command = [tools.find("helm"), "template", "placement-bot", CHART, "--set=liveInventory.enabled=true"]
    command += ["--namespace=default", "--show-only=templates/live-inventory.yaml"]
    for each in filter(None, yaml.safe_load_all(subprocess.check_output(command))):
        busy.create(each)
    path = "/api/v1/namespaces/default/serviceaccounts/placement-bot/token"
    found = busy.call("POST", path, {"spec": {}})["status"]["token"]
    eventually(lambda: busy.request("GET", "/api/v1/nodes", token=found)[0] == 200)
    return found


@pytest.fixture(scope="module")
def own_account(busy, token, tmp_path_factory):
    """The cluster as the bot's pod finds it."""
    folder = tmp_path_factory.mktemp("account")
    (folder / "token").write_text(token)
    (folder / "ca.crt").write_bytes(busy.certificate.read_bytes())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBERNETES_SERVICE_HOST", HOST)
        patch.setenv("KUBERNETES_SERVICE_PORT", str(busy.port))
        patch.setenv("PATH", str(tools.install("kubernetes-client", KUBERNETES)), prepend=os.pathsep)
        patch.setenv("KUBECACHEDIR", str(folder))
        patch.setattr(live, "_PAGE", 20)  # fewer than there are pods
        yield LiveCluster(account=str(folder))


@pytest.fixture(scope="module")
def inventories(busy, token, own_account, tmp_path_factory):
    """The same cluster by each way of reading it, before any pod is tried."""
    folder, kubeconfig = tmp_path_factory.mktemp("inventories"), busy.kubeconfig_for(token)
    done = busy.snapshot("--pods", "--output", str(folder / "snapshot.yaml"), kubeconfig=kubeconfig)
    assert done.returncode == 0 and "forbidden" not in done.stderr, done.stderr
    assert PRIVATE not in (folder / "snapshot.yaml").read_text()
    kinds = ",".join(
        live.plural(kind) for kind in ("Node", *(each.kind for each in SECTIONS.values() if not each.others))
    )
    dump = subprocess.check_output(["kubectl", "get", kinds, "-A", "-o=yaml", f"--kubeconfig={busy.kubeconfig}"])
    (folder / "dump.yaml").write_bytes(dump)
    return {
        "snapshot": read_files([str(folder / "snapshot.yaml")]),
        "dump": read_files([str(folder / "dump.yaml")]),
        "in cluster": [live.observe(own_account)],
        "context": [live.observe(LiveCluster("test", str(kubeconfig)))],
    }


@pytest.fixture(scope="module")
def tried(busy, world, inventories):
    """Random pods, each with the nodes that Kubernetes finds for it."""
    pods = [world.pod(f"pod-{number}") for number in range(PODS)]
    for manifest in pods:
        status, body = busy.request("POST", path_of(manifest), manifest)
        # A LimitRange's default limit below a request makes the pod invalid.
        assert status in (201, 403) or manifest["metadata"]["namespace"] == "limited", body
    busy.judged_pods("/api/v1/pods")
    for namespace in NAMESPACES:
        busy.drop_waiting_pods(namespace)
    found = [(each, busy.feasible.get(each["metadata"]["name"], [])) for each in pods]
    assert PODS / 10 < sum(bool(fits) for _, fits in found) < PODS * 9 / 10
    return found


@pytest.mark.parametrize("way", ["snapshot", "dump", "in cluster", "context"])
def test_pods_fit_the_nodes_that_kubernetes_finds(inventories, tried, way):
    cluster = assemble("busy", inventories[way])
    for manifest, fits in tried:
        (workload,) = workloads_of(manifest)
        assert match_now(workload, cluster)[0].fits == fits, manifest


def test_each_pod_of_a_stateful_set_follows_its_own_claim(busy, inventories, rng):
    cluster = assemble("busy", inventories["snapshot"])
    for name in SETS:
        template = {"metadata": {"name": "data"}, "spec": claim_spec("10Gi", rng.choice(["zonal", "by-hand"]))}
        fields = {"replicas": 3, "ordinals": {"start": rng.choice([0, 1])}, "podManagementPolicy": "Parallel"}
        manifest = controller("StatefulSet", name, {}, "apps", volumeClaimTemplates=[template], **fields)
        manifest["spec"]["selector"]["matchLabels"] = manifest["spec"]["template"]["metadata"]["labels"] = {"set": name}
        busy.create(manifest)
        query = f"/api/v1/pods?labelSelector=set={name}"
        eventually(lambda query=query: len(busy.call("GET", query)["items"]) == 3, pause=0.25)
        # The scheduler may see a pod before its new claim.
        eventually(lambda query=query: "not found" not in json.dumps(busy.judged_pods(query)), pause=0.25)
        (workload,) = workloads_of(manifest)
        ours = match_now(workload, cluster)[0]
        for replica in range(3):
            reach = common_nodes(
                bind(claims_of(workload, cluster.state, replica), cluster.state, ours.index), ours.index
            )
            theirs = busy.feasible.get(f"{name}-{workload.first_ordinal + replica}", [])
            assert [node.name for node in ours.index.members(ours.nodes & reach)] == theirs, (manifest, replica)


def test_limit_ranges_and_quotas_refuse_the_same_pods(busy, world, own_account, inventories, rng):
    world.rng.seed(rng.random())
    limits = {f"limits-{number}": world.limits(f"limits-{number}") for number in range(30)}
    for namespace, objects in limits.items():
        for each in (thing("Namespace", namespace), *objects):
            busy.create(each)
    cluster, refused, wrong = assemble("busy", [live.observe(own_account)]), [], []
    for namespace in [*limits] * (PODS // 25 + 1):
        spec = world.containers() | rng.choice([{}, {}, {}, {"runtimeClassName": "sandbox"}])
        if rng.random() < 0.15:
            spec = {"containers": [container()]} | rng.choice([{}, {"resources": world.resources()}])
        manifest = thing("Pod", "web", namespace, spec=spec)
        status, body = busy.request("POST", f"{path_of(manifest)}?dryRun=All", manifest)
        ours = verdict(manifest, cluster).rejections
        if bool(ours) != (status != 201):
            wrong.append(f"{limits[namespace]} {spec}: we say {ours}, Kubernetes {json.loads(body).get('message')}")
        refused.append(bool(ours))
    assert not wrong, "\n".join(wrong)
    assert any(refused) and not all(refused)


def test_as_many_replicas_find_room(busy, own_account, tried, rng):
    """Each Deployment's pods stay, and take room from the next."""
    for number in range(6):
        requests = {"cpu": rng.choice(["300m", "1", "2500m"]), "memory": rng.choice(["100Mi", "1.5Gi", "5G"])}
        spec, replicas = {"containers": [container(resources={"requests": requests})]}, rng.randint(2, 9)
        (workload,) = workloads_of(controller("Deployment", f"crowd-{number}", spec, replicas=replicas))
        ours = match_now(workload, assemble("busy", [live.observe(own_account)]))[1].replicas
        for replica in range(replicas):
            busy.create(thing("Pod", f"crowd-{number}-{replica}", labels={"app": "web", "n": str(number)}, spec=spec))
        pods = busy.judged_pods(f"/api/v1/namespaces/default/pods?labelSelector=n={number}")
        assert ours == sum("nodeName" in each["spec"] for each in pods), (replicas, requests)


def test_the_server_reviews_against_the_live_cluster_and_names_no_node(busy, token, own_account, tmp_path):
    entry = {"kubeconfig": str(busy.kubeconfig_for(token)), "context": "test", "repositories": ["granted/charts"]}
    (tmp_path / "index.yaml").write_text(json.dumps({"live": entry}))
    settings = {"PLACEMENT_INVENTORIES": str(tmp_path / "index.yaml")}
    small, large = (
        yaml.safe_dump(controller("Deployment", "web", {"containers": [container(resources={"requests": requests})]}))
        for requests in ({}, {"memory": "64Gi"})
    )
    files = {".placement.yaml": "clusters: {home: {inventory: live}}", "app/kustomization.yaml": "resources: [a.yaml]"}
    with github_up() as github, bot_up(for_github(github) | settings) as bot:
        github.webhook_url = bot.hook
        project = GitHubProject(github, files | {"app/a.yaml": small}, organisation="granted")
        number = project.propose({"app/a.yaml": large})
        said = str(eventually(lambda: project.posted(number)))
    assert "0 of 9 nodes" in said and "needs 64Gi" in said, said
    assert "node-" not in said


def test_the_role_reads_no_secret_and_writes_nothing(busy, token):
    for path in ("/api/v1/secrets", "/api/v1/configmaps", "/api/v1/namespaces/apps/pods/running-0/log"):
        assert busy.request("GET", path, token=token)[0] == 403
    assert busy.request("DELETE", "/api/v1/namespaces/apps/pods/running-0", token=token)[0] == 403
    assert busy.request("POST", "/api/v1/namespaces", thing("Namespace", "new"), token=token)[0] == 403


def test_the_role_reads_node_pools_and_the_autoscalers_status(busy, token, own_account):
    names = {"kind": "NodePool", "plural": "nodepools"}
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema}
    definition = {"group": "karpenter.sh", "scope": "Cluster", "names": names, "versions": [version]}
    definitions, status = (
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        "/api/v1/namespaces/default/configmaps",
    )
    busy.call("POST", definitions, {"metadata": {"name": "nodepools.karpenter.sh"}, "spec": definition})
    template = {"spec": {"taints": [{"key": "batch", "effect": "NoSchedule"}]}}
    pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "batch"}}
    eventually(
        lambda: (
            busy.request("POST", "/apis/karpenter.sh/v1/nodepools", pool | {"spec": {"template": template}})[0] == 201
        )
    )
    groups = "nodeGroups: [{name: empty, health: {maxSize: 3, cloudProviderTarget: 0}}]"
    busy.call("POST", status, {"metadata": {"name": "cluster-autoscaler-status"}, "data": {"status": groups}})
    try:
        found = live.observe(own_account)
        assert ([each.name for each in found.declarations], found.notes) == (["batch", "autoscaler-pools"], ())
        written = yaml.safe_load(busy.snapshot(kubeconfig=busy.kubeconfig_for(token)).stdout)["pools"]
        assert [(each["name"], each.get("taints")) for each in written] == [
            ("autoscaler-pools", None),
            ("batch", ["batch:NoSchedule"]),
        ]
    finally:
        busy.call("DELETE", f"{status}/cluster-autoscaler-status")
        busy.call("DELETE", f"{definitions}/nodepools.karpenter.sh")


def test_a_kind_that_may_not_be_listed_stays_unknown(busy):
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "nodes-only"}}
    rule = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}
    account = {"kind": "ServiceAccount", "name": "nodes-only", "namespace": "default"}
    busy.create(thing("ServiceAccount", "nodes-only"))
    busy.create(rbac | {"kind": "ClusterRole", "rules": [rule]})
    role = {"kind": "ClusterRole", "name": "nodes-only"}
    busy.create(rbac | {"kind": "ClusterRoleBinding", "roleRef": role, "subjects": [account]})
    token = busy.call("POST", "/api/v1/namespaces/default/serviceaccounts/nodes-only/token", {"spec": {}})
    token = token["status"]["token"]
    eventually(lambda: busy.request("GET", "/api/v1/nodes", token=token)[0] == 200)

    done = busy.snapshot("--pods", kubeconfig=busy.kubeconfig_for(token))
    assert done.returncode == 0 and "Listing its storageclasses is forbidden" in done.stderr
    assert set(yaml.safe_load(done.stdout)) == {"version", "observed", "nodes"}
    assert "pods: [" not in done.stdout
