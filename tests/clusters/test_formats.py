import codecs
import json
import re
from pathlib import Path

import pytest
import yaml

from bot.clusters.snapshot import snapshot
from bot.support.errors import FileError
from tests.support.placing import cluster, fits, inventory
from tests.support.repos import START

ROOT = Path(__file__).parent.parent.parent
STAGING = START["clusters/staging.yaml"]
TYPED, TAKEN = ((ROOT / f"tests/released/0.1/{name}.yaml").read_text() for name in ("inventory", "snapshot"))
TABLE = """\
NAME    STATUS                     ROLES    AGE   VERSION   LABELS
stg-1   Ready                      <none>   9d    v1.34.3   disk=ssd,node-role.kubernetes.io/worker=
stg-2   Ready,SchedulingDisabled   <none>   9d    v1.34.3   disk=ssd
stg-3   NotReady                   <none>   9d    v1.34.3   disk=ssd
"""
KARPENTER = """
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gpu}
spec:
  template:
    metadata: {labels: {team: ml}}
    spec:
      startupTaints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
        - {key: topology.kubernetes.io/zone, operator: NotIn, values: [zone-c]}
"""
TALCONFIG = """
clusterName: homelab
nodes:
  - {hostname: cp-1.example.com, controlPlane: true}
  - hostname: nuc-1
    nodeLabels: {disk: ssd, old: label, rack: "${rack}", row: "${secret}"}
    patches: ["@./patches/nuc.yaml"]
  - hostname: pi-1
    machineSpec: {arch: arm64}
    patches: ["machine: {kubelet: {extraArgs: {register-with-taints: 'dedicated=zigbee:NoSchedule'}}}"]
worker:
  nodeLabels: {disk: sd-card}
  patches: ['[{"op": "add", "path": "/machine/nodeLabels/example.com~1pool", "value": "worker"}]']
"""
BESIDE = {"patches/nuc.yaml": "machine:\n  nodeLabels:\n    old: {$$patch: delete}\n", "talenv.yaml": "rack: r1"}
POOLS = {
    "aws_eks_node_group": {
        "node_group_name": "eks",
        "ami_type": "AL2023_ARM_64_STANDARD",
        "instance_types": ["m7g.large", "m6g.large"],
        "scaling_config": [{"min_size": 0, "desired_size": 0, "max_size": 3}],
        "taint": [{"key": "arm", "value": "", "effect": "NO_SCHEDULE"}],
        "remote_access": [{"ec2_ssh_key": "hunter2"}],
    },
    "google_container_node_pool": {
        "name": "gke",
        "node_count": 1,
        "node_locations": ["europe-west4-a"],
        "node_config": [{"labels": {"team": "web"}, "spot": False, "machine_type": "e2-medium"}],
    },
    "azurerm_kubernetes_cluster_node_pool": {"name": "aks", "priority": "Spot", "node_count": 2},
    "azurerm_kubernetes_cluster": {
        "default_node_pool": [{"name": "off", "node_count": 0}],
        "kube_config_raw": "hunter2",
    },
    "ibm_container_vpc_worker_pool": {"worker_pool_name": "ibm", "worker_count": 2, "labels": {"kata": True}},
}
RESOURCES = [{"type": kind, "values": values} for kind, values in POOLS.items()]
SHOWN = json.dumps({"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": RESOURCES}]}}})
STATE = json.dumps(
    {"version": 4, "resources": [{"type": kind, "instances": [{"attributes": each}]} for kind, each in POOLS.items()]}
)
ANY_TAINT = "tolerations: [{operator: Exists}]"


@pytest.mark.parametrize("text", [STAGING, TABLE, KARPENTER, SHOWN])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_like_a_clean_one(text, encoding):
    assert inventory(text.replace("\n", "\r\n").encode(encoding)) == inventory(text)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (" \n", ": the file is empty"),
        (codecs.BOM_UTF16_LE, ": the file is empty"),
        ("The connection to the server was refused", ": not an inventory"),
        ("kind: ConfigMap", ": not an inventory"),
        ("{kind: List, items: []}", ": the list has no nodes"),
        ("apiVersion: v1\nitems:\n- kind: Node\n  metadata: {name: a}", ": the file is cut short"),
        (STAGING.replace("kind: Node", "kind: node", 1), ': unknown kind "node"'),
        (SHOWN[:200], ":1: not valid YAML: .*cut short"),
        ("{kind: Node, metadata: {name: a}, spec: {taints: [{key: b}]}}", ': node a: the taint "b" needs one of'),
        ("NAME STATUS ROLES AGE VERSION\na Ready <none> 1d v1", ":1: the table has no labels"),
        (TABLE[:-20], ":4: this row does not end in a node's labels"),
        ('{"format_version": "1.0"}', ": this Terraform state has no worker pool"),
        ("machine: {nodeLabels: {a: b}}", ": it has no `machine.type`"),
        ("nodes:\n  - name: a\n    lables: {}", ':3: unknown key "lables"; did you mean "labels"'),
        ("nodes:\n  - name: a\n  - name: a", ':3: "a" is listed twice'),
        ("pools:\n  - {name: a, labels: {disk: very fast}}", ":2: `very fast` is not a valid label value"),
        ("nodes: [{name: a}]\nvolumes:\n  - {name: v, phase: bound}", ':3: `phase` cannot be "bound"; did you mean'),
        ("nodes: [{name: a}]\nclaims:\n  - {name: c, accessModes: [RWO]}", ':3: `accessModes` cannot be "RWO"'),
        ("nodes: [{name: a}]\nvolumes:\n  - {name: v, claim: data}", ":3: `claim` must be NAMESPACE/NAME"),
        ("nodes:\n  - {name: a, allocatable: {memory: 4GB}}", ':2: "4GB" is not a quantity'),
        ("version: 2\npools: [{name: a}]", ":1: this release reads version 1 only"),
    ],
)
def test_a_bad_file_gets_its_name_and_the_cause(text, error):
    with pytest.raises(FileError, match=f"^inventory.yaml{error}"):
        inventory(text)


def _with_one_value_replaced(value):
    yield from (None, True, 7, "text", [], ["text"], [{}], {"a": {}})
    for step, child in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        for other in _with_one_value_replaced(child):
            yield value | {step: other} if isinstance(value, dict) else [*value[:step], other, *value[step + 1 :]]


@pytest.mark.parametrize("text", [STAGING, KARPENTER, TALCONFIG, STATE, TYPED, TAKEN], ids=range(6))
def test_a_wrong_type_anywhere_is_read_or_refused_by_name(text):
    refused = 0
    for changed in _with_one_value_replaced(yaml.safe_load(text)):
        try:
            fits(cluster(json.dumps(changed), beside=BESIDE), "{disk: ssd}")
            snapshot([inventory(json.dumps(changed), BESIDE)])
        except FileError as error:
            refused += error.path.startswith("inventory.yaml")
    assert refused >= 8


def test_a_table_shows_cordons_and_readiness_but_no_taints():
    table = cluster(TABLE)
    assert fits(table, "{disk: ssd}") == ["stg-1"]
    assert not table.knows_taints
    assert "no taints" in table.notes[0]


def test_a_node_that_is_not_ready_takes_no_pod_before_its_taint_arrives():
    assert (
        fits(cluster("{kind: Node, metadata: {name: a}, status: {conditions: [{type: Ready, status: 'False'}]}}")) == []
    )


def test_a_typed_label_keeps_its_spelling():
    assert fits(cluster("nodes: [{name: a, labels: {driver: 1.10, usb: yes}}]"), "{driver: '1.10', usb: 'yes'}") == [
        "a"
    ]


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("{team: ml, karpenter.sh/nodepool: gpu, topology.kubernetes.io/zone: zone-a}", ["gpu"]),
        ("{karpenter.k8s.aws/instance-family: g5}", ["gpu"]),
        ("{nvidia.com/gpu.present: 'true'}", []),  # Karpenter launches no node for it
        ("{topology.kubernetes.io/zone: zone-c}", []),
        ("{karpenter.sh/capacity-type: on-demand}", []),
        ("{example.com/pool: gpu}", []),
    ],
)
def test_a_node_pool_takes_what_its_requirements_allow(selector, names):
    assert fits(cluster(KARPENTER), selector) == names


@pytest.mark.parametrize(
    ("selector", "more", "names"),
    [
        ("{}", "", ["nuc-1"]),
        ("{example.com/pool: worker}", ANY_TAINT, ["nuc-1", "pi-1"]),
        ("{node-role.kubernetes.io/control-plane: '', kubernetes.io/hostname: cp-1}", ANY_TAINT, ["cp-1"]),
        ("{disk: sd-card}", ANY_TAINT, ["pi-1"]),
        ("{kubernetes.io/arch: amd64}", ANY_TAINT, ["cp-1", "nuc-1"]),
        ("{rack: r1, row: anything}", "", ["nuc-1"]),
        ("{rack: r2}", "", []),
        ("{old: label}", "", []),
    ],
)
def test_a_talconfig_is_read_with_its_groups_patches_and_variables(selector, more, names):
    assert fits(cluster(TALCONFIG, beside=BESIDE), selector, more) == names


def test_a_missing_talos_patch_is_an_error():
    with pytest.raises(FileError, match=r"^patches/nuc.yaml: no such file; inventory.yaml names it"):
        inventory(TALCONFIG)


@pytest.mark.parametrize(
    ("more", "taints"),
    [
        ("", ["node-role.kubernetes.io/control-plane:NoSchedule"]),
        ("cluster: {allowSchedulingOnControlPlanes: true}", []),
        ("---\n{kind: KubeNodeConfig, taints: {gpu: NoExecute}}", ["gpu:NoExecute"]),
        (
            "  kubelet: {extraArgs: {register-with-taints: 'a=b:NoSchedule'}}\n"
            "cluster: {allowSchedulingOnMasters: true}",
            ["a=b:NoSchedule"],
        ),
    ],
)
def test_a_machine_config_gives_the_control_planes_taints(more, taints):
    (node,) = cluster(f"machine:\n  type: controlplane\n{more}").nodes
    assert list(map(str, node.taints)) == taints


@pytest.mark.parametrize("text", [SHOWN, STATE])
@pytest.mark.parametrize(
    ("selector", "more", "names"),
    [
        ("{}", "", ["gke", "ibm"]),
        ("{kubernetes.io/arch: amd64}", ANY_TAINT, ["aks", "gke", "ibm"]),
        ("{eks.amazonaws.com/nodegroup: eks, node.kubernetes.io/instance-type: m6g.large}", ANY_TAINT, ["eks"]),
        ("{team: web, topology.kubernetes.io/zone: europe-west4-a}", "", ["gke"]),
        ("{cloud.google.com/gke-spot: 'true'}", "", []),
        ("{agentpool: aks, kubernetes.azure.com/scalesetpriority: spot}", ANY_TAINT, ["aks"]),
        ("{kata: 'true'}", "", ["ibm"]),
    ],
)
def test_terraform_pools_get_what_their_platform_adds(text, selector, more, names):
    assert fits(cluster(text), selector, more) == names


def test_a_planned_pool_whose_name_is_generated_may_have_any():
    resource = {"type": "aws_eks_node_group", "name": "this", "values": {"node_group_name_prefix": "web-"}}
    plan = json.dumps({"format_version": "1.2", "planned_values": {"root_module": {"resources": [resource]}}})
    assert fits(cluster(plan), "{eks.amazonaws.com/nodegroup: web-2026}") == ["this"]


@pytest.mark.parametrize("text", [STAGING, TABLE, KARPENTER, TALCONFIG, STATE])
def test_a_snapshot_holds_no_secret_and_describes_the_same_nodes(text):
    trimmed = snapshot([inventory(text, BESIDE)])

    def nodes(of):
        return {node.name: (node.labels, node.taints, set(node.unknown), node.cordoned, node.size) for node in of.nodes}

    assert nodes(cluster(trimmed)) == nodes(cluster(text, beside=BESIDE))
    assert snapshot([inventory(trimmed)]) == trimmed
    assert "hunter2" not in trimmed


def test_a_snapshot_makes_addresses_and_ids_unknown():
    labels = {
        "kubernetes.io/hostname": "10.0.0.7",
        "privateVLAN": "2234945",
        "image": "ami-0abc1234def567890",
        "v": "6.1.0-18",
    }
    trimmed = snapshot([inventory(json.dumps({"kind": "Node", "metadata": {"name": "10.0.0.7", "labels": labels}}))])
    (node,) = cluster(trimmed).nodes
    assert (node.name, node.labels) == ("unnamed-1", {"v": "6.1.0-18"})
    assert fits(cluster(trimmed), json.dumps(labels), "nodeName: 10.0.0.7") == ["unnamed-1"]


def test_the_files_of_release_0_1_still_open():
    typed, taken = cluster(TYPED), cluster(TAKEN)
    assert fits(typed) == ["burst", "nuc-1"]
    assert fits(typed, "{example.com/cores: '8', example.com/rack: r1, topology.kubernetes.io/zone: zone-b}") == [
        "burst"
    ]
    assert fits(typed, more="runtimeClassName: kata") == ["nuc-1"]
    assert fits(taken) == ["unnamed-1"]
    assert fits(taken, more="runtimeClassName: kata") == ["stg-1"]


def test_the_short_form_in_the_docs_opens():
    (example,) = re.findall(r"```yaml\n(# clusters/edge.*?)```", (ROOT / "docs/inventories.md").read_text(), re.S)
    assert fits(cluster(example)) == ["burst", "nuc-1"]


def test_longhorns_nodes_are_no_nodes():
    disks = "\n---\n{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: stg-1}}"
    assert inventory(STAGING + disks).nodes == inventory(STAGING).nodes
