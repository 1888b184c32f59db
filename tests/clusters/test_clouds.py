"""Pools from Terraform code, eksctl and Cluster API, and the nodes that autoscalers add."""

import pytest
import yaml

from bot.clusters.assembly import assemble
from bot.clusters.formats import read_inventories
from bot.clusters.inventory import File
from bot.clusters.snapshot import snapshot
from bot.placement.match.verdict import match_nodes
from bot.placement.read.extraction import workloads_of
from bot.support.errors import FileError


def read(path, text):
    return read_inventories([File(path, lambda _: text.encode())])


def fits(inventories, pod, kind="Deployment"):
    """The nodes that take a pod of the namespace `apps`, and with a question mark those that may. A snapshot agrees."""
    spec = {"containers": [{"name": "main"}], **yaml.safe_load(pod)}
    raw = {"kind": kind, "metadata": {"name": "web", "namespace": "apps"}, "spec": {"template": {"spec": spec}}}
    answers = []
    for each in (inventories, read("snapshot.yaml", snapshot(inventories))):
        verdict = match_nodes(next(workloads_of(raw)), assemble("cloud", each))
        answers.append(verdict.fits + [f"{name}?" for name in verdict.may_fit])
    assert answers[0] == answers[1]
    return answers[0]


TOLERATING = "tolerations: [{key: tier, operator: Exists}], "
EKS_MODULE = """
module "eks" {
  source = "terraform-aws-modules/eks/aws"
  eks_managed_node_group_defaults = { labels = { team = "all" } }
  eks_managed_node_groups = {
    core = { min_size = 1, max_size = 3 }
    batch = {
      labels = { tier = "batch", "example.com/rack" : var.rack }
      taints = { tier = { key = "tier", value = "batch", effect = "NO_SCHEDULE" } }
    }
  }
}
"""
CODE = {
    "eks": """
resource "aws_eks_node_group" "batch" {
  node_group_name = "${var.cluster}-batch"
  labels          = { tier = "batch" }
  taint {
    key    = "tier"
    value  = "batch"
    effect = "NO_SCHEDULE"
  }
}""",
    "gke": """
resource "google_container_cluster" "main" {
  remove_default_node_pool = true
}
resource "google_container_node_pool" "batch" {
  name = "batch"
  node_config {
    labels = { tier = "batch" }
    taint {
      key    = "tier"
      value  = "batch"
      effect = "NO_SCHEDULE"
    }
  }
}""",
    "gke module": """
module "gke" {
  source            = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster"
  node_pools        = [{ name = "batch" }]
  node_pools_labels = { all = {}, batch = { tier = "batch" } }
  node_pools_taints = { batch = [{ key = "tier", value = "batch", effect = "NO_SCHEDULE" }] }
}""",
    "aks": """
resource "azurerm_kubernetes_cluster_node_pool" "pool" {
  name        = "batch" # a comment
  node_labels = { tier = "batch" }
  node_taints = ["tier=batch:NoSchedule"]
}""",
    "ibm": """
resource "ibm_container_vpc_worker_pool" "pool" {
  worker_pool_name = "batch"
  labels           = { tier = "batch" }
  taints {
    key    = "tier"
    value  = "batch"
    effect = "NoSchedule"
  }
}""",
    "doks": """
resource "digitalocean_kubernetes_cluster" "main" {
  node_pool {
    name   = "batch"
    labels = { tier = "batch" }
    taint {
      key    = "tier"
      value  = "batch"
      effect = "NoSchedule"
    }
  }
}""",
}
YAML = {
    "eksctl": """
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
nodeGroups: [{name: batch, labels: {tier: batch}, taints: {tier: "batch:NoSchedule"}}]
""",
    "cluster api": """
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: batch}
spec:
  template:
    metadata: {labels: {disk: ssd}}
    spec: {bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: b}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: b}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: [{name: node-labels, value: tier=batch}]
          taints: [{key: tier, value: batch, effect: NoSchedule}]
""",
}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
@pytest.mark.parametrize("name", [*CODE, *YAML])
def test_a_declared_pool_has_its_labels_and_taints(name, saved):
    pools = read("main.tf" if name in CODE else "pools.yaml", saved((CODE | YAML)[name]))
    assert fits(pools, f"{{{TOLERATING}nodeSelector: {{tier: batch}}}}") == ["batch"]
    assert fits(pools, f"{{{TOLERATING}nodeSelector: {{disk: ssd}}}}") == []
    assert fits(pools, "{}") == []


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("{team: all}", ["core"]),
        ("{tier: batch}", ["batch"]),
        ("{example.com/rack: one}", ["batch?"]),
        ("{eks.amazonaws.com/nodegroup: core-2026}", ["batch?", "core?"]),
    ],
)
def test_the_eks_module(selector, names):
    assert fits(read("eks.tf", EKS_MODULE), f"{{{TOLERATING}nodeSelector: {selector}}}") == names


@pytest.mark.parametrize(
    "code",
    [
        'module "eks" {\n source = "terraform-aws-modules/eks/aws"\n eks_managed_node_groups = var.groups\n}',
        'module "eks" {\n source = "terraform-aws-modules/eks/aws"\n eks_managed_node_groups = { a = local.a }\n}',
        'module "pool" {\n source = "cloudposse/eks-node-group/aws"\n}',
        'module "karpenter" {\n source = "terraform-aws-modules/eks/aws//modules/karpenter"\n}',
        'resource "aws_eks_node_group" "a" {\n labels = merge(var.labels, { a = "b" })\n}',
        'resource "aws_eks_node_group" "a" {\n labels = { (var.key) = "ssd" }\n}',
        'resource "google_container_node_pool" "a" {\n dynamic "node_config" {\n for_each = [1]\n content {}\n}\n}',
        'resource "azurerm_kubernetes_cluster_node_pool" "a" {\n node_labels = each.value.labels\n}',
    ],
)
def test_what_is_no_literal_is_unknown(code):
    (answer,) = fits(read("main.tf", code), "{nodeSelector: {disk: ssd}}")
    assert answer.endswith("?")


def test_a_submodule_that_makes_no_pool_hides_nothing():
    auth = 'module "auth" {\n source = "terraform-google-modules/kubernetes-engine/google//modules/auth"\n}'
    assert fits(read("main.tf", auth + CODE["gke"]), "{}") == []


def test_code_that_is_broken_or_has_no_pool_is_an_error():
    with pytest.raises(FileError, match=r"^main.tf:\d+: this is not valid HCL"):
        read("main.tf", CODE["aks"].replace('"]', '"'))
    with pytest.raises(FileError, match="has no node pool"):
        read("main.tf", 'variable "region" {}')


def test_a_pool_with_a_generated_name_finds_its_nodes():
    nodes = (
        "{observed: true, nodes: [{name: a, labels: {eks.amazonaws.com/nodegroup: batch-20260101120000000000000001}}]}"
    )
    cluster = assemble("cloud", read("nodes.yaml", nodes) + read("eks.tf", EKS_MODULE))
    assert {pool.node.name: (pool.line, len(members)) for pool, members in cluster.pools} == {
        "core": (6, 0),
        "batch": (7, 1),
    }


@pytest.mark.parametrize(("tags", "names"), [("", []), ("propagateASGTags: true, ", ["batch"])])
def test_from_zero_the_autoscaler_knows_only_tagged_labels(tags, names):
    pools = read("cluster.yaml", YAML["eksctl"].replace("labels:", f"{tags}minSize: 0, maxSize: 3, labels:"))
    assert fits(pools, f"{{{TOLERATING}nodeSelector: {{tier: batch}}}}") == names


def node_pool(requirement="", limits="{}"):
    spec = f"{{limits: {limits}, template: {{spec: {{requirements: [{requirement}]}}}}}}"
    return f"{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: all}}, spec: {spec}}}"


@pytest.mark.parametrize(
    ("requirement", "limits", "requests", "names"),
    [
        ("{key: karpenter.k8s.aws/instance-cpu, operator: Lte, values: ['4']}", "{}", "{cpu: 3500m}", ["all"]),
        ("{key: karpenter.k8s.aws/instance-cpu, operator: Lte, values: ['4']}", "{}", "{cpu: 4}", []),
        ("{key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ['5']}", "{}", "{example.com/gpu: 1}", ["all?"]),
        ("{key: karpenter.k8s.aws/instance-memory, operator: In, values: ['8192']}", "{}", "{memory: 9Gi}", []),
        ("{key: node.kubernetes.io/instance-type, operator: In, values: [m5.2xlarge]}", "{}", "{cpu: 7}", ["all"]),
        ("{key: karpenter.k8s.aws/instance-size, operator: In, values: [large, xlarge]}", "{}", "{cpu: 7}", []),
        ("{key: karpenter.k8s.aws/instance-size, operator: In, values: [large, metal]}", "{}", "{cpu: 7}", ["all"]),
        ("", "{cpu: 8}", "{cpu: 9}", []),
        ("", "{cpu: 0}", "{}", []),
    ],
)
def test_the_largest_node_of_a_node_pool(requirement, limits, requests, names):
    pod = f"{{containers: [{{name: main, resources: {{requests: {requests}}}}}]}}"
    assert fits(read("pool.yaml", node_pool(requirement, limits)), pod) == names


def test_only_a_daemon_set_may_wait_for_the_label_of_an_add_on():
    pools, pod = read("pool.yaml", node_pool()), "{nodeSelector: {nvidia.com/gpu.present: 'true'}}"
    assert (fits(pools, pod), fits(pools, pod, "DaemonSet")) == ([], ["all?"])


def with_status(*groups):
    labels = {"kubernetes.io/hostname": "a", "cloud.google.com/gke-nodepool": "main", "disk": "ssd"}
    node = {"kind": "Node", "metadata": {"name": "a", "labels": labels}, "status": {"allocatable": {"cpu": 4}}}
    listed = [
        {"name": f"x/gke-prod-{name}-1f-grp", "health": {"maxSize": most, "cloudProviderTarget": 1}}
        for name, most in groups
    ]
    data = {"status": yaml.safe_dump({"nodeGroups": listed})}
    status = {"kind": "ConfigMap", "metadata": {"name": "cluster-autoscaler-status"}, "data": data}
    return read("nodes.yaml", yaml.safe_dump_all([node, status]))


@pytest.mark.parametrize(
    ("groups", "ssd", "hdd"),
    [
        ([("main", 1)], ["a"], []),
        ([("main", 5)], ["a", "main"], []),
        ([("main", 1), ("other", 5)], ["a", "autoscaler-pools?"], ["autoscaler-pools?"]),
    ],
)
def test_the_cluster_autoscalers_groups(groups, ssd, hdd):
    assert [fits(with_status(*groups), f"{{nodeSelector: {{disk: {each}}}}}") for each in ("ssd", "hdd")] == [ssd, hdd]


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("{namespace: 'ap*'}", ["fargate-f"]),
        ("{namespace: other}", ["batch"]),
        ("{namespace: apps, labels: {a: b}}", ["batch"]),
    ],
)
def test_a_fargate_profile_takes_the_pods_that_it_selects(selector, names):
    pools = read("cluster.yaml", f"{YAML['eksctl']}fargateProfiles: [{{name: f, selectors: [{selector}]}}]")
    assert fits(pools, f"{{{TOLERATING}}}") == names


def test_observed_nodes_show_fargate_and_autopilot():
    taint = "eks.amazonaws.com/compute-type=fargate:NoSchedule"
    node = f"{{name: a, labels: {{eks.amazonaws.com/compute-type: fargate}}, taints: [{taint}]}}"
    fargate = f"{{observed: true, nodes: [{node}]}}"
    assert fits(read("nodes.yaml", fargate), "{}") == ["a?", "fargate?"]
    autopilot = read("nodes.yaml", "{observed: true, nodes: [{name: a, labels: {kubernetes.io/hostname: gk3-prod-1}}]}")
    assert fits(autopilot, "{nodeSelector: {tier: batch}}") == []
    assert "gke-autopilot" in fits(autopilot, f"{{{TOLERATING}nodeSelector: {{tier: batch}}}}")


@pytest.mark.parametrize(("repeat", "size"), [("", 1), ("count = 3", None), ("for_each = var.zones", None)])
def test_a_repeated_pool_has_no_known_size(repeat, size):
    code = f'resource "digitalocean_kubernetes_node_pool" "a" {{\n  node_count = 1\n  {repeat}\n}}\n'
    assert [each.size for each in assemble("cloud", read("main.tf", code)).nodes] == [size]


def test_a_known_module_is_read_from_its_git_address_too():
    source = "git::https://github.com/terraform-aws-modules/terraform-aws-eks.git?ref=v20.8.0"
    assert fits(read("main.tf", EKS_MODULE.replace("terraform-aws-modules/eks/aws", source)), "{}") == ["core"]


def test_a_machine_pool_is_a_pool():
    pool = "{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool, metadata: {name: more}}"
    assert fits(read("pool.yaml", pool), "{}") == ["more?"]


def test_a_snapshot_masks_a_label_in_the_autoscalers_pool_as_on_its_node():
    labels = {"eks.amazonaws.com/nodegroup": "core", "example.com/token": "hunter", "gateway": "192.0.2.7", "a": "b"}
    status = yaml.safe_dump({"nodeGroups": [{"name": "eks-core-1", "health": {"maxSize": 3}}]})
    objects = [
        {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "labels": labels}},
        {"kind": "ConfigMap", "metadata": {"name": "cluster-autoscaler-status"}, "data": {"status": status}},
    ]
    (pool,) = yaml.safe_load(snapshot(read("nodes.yaml", yaml.safe_dump_all(objects))))["pools"]
    assert [pool["labels"][key] for key in labels] == [["core"], "*", "*", ["b"]]


def test_an_eksctl_group_whose_sizes_are_variables_may_grow():
    config = "{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, nodeGroups: [{name: a, maxSize: '${MOST}'}]}"
    assert [each.elastic for each in read("eks.yaml", config)[0].declarations] == [True]
