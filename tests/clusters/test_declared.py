"""Nodes as Talos, Omni, Ansible and the clouds declare them."""

import json
import re
import textwrap
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.clusters.formats import read_inventories
from bot.clusters.inventory import File
from bot.clusters.loading import load_cluster
from bot.clusters.snapshot import snapshot
from bot.config import ClusterConfig
from bot.git import Tree
from bot.model.options import Options
from bot.rules.pool_drift import pool_drift
from bot.support.errors import FileError
from tests.support.gitops import kustomization, only, pinned
from tests.support.placing import cluster, fits, inventory

ROLE = "node-role.kubernetes.io/control-plane"
ANY_TAINT = "tolerations: [{operator: Exists}]"
LAYERS = {
    "talos/machineconfig.yaml.j2": """
        version: v1alpha1
        machine:
          token: {{ ENV.TOKEN }}
          nodeLabels:
            site: home
            rack: {{ ENV.RACK }}
            {% if ENV.GPU %}
            gpu: nvidia
            {% else %}
            cpu: only
            {% endif %}
          kubelet:
            {% if ENV.GPU %}
            extraArgs: {register-with-taints: "gpu=true:NoSchedule"}
            {% endif %}
        """,
    "talos/worker.yaml": "machine:\n  nodeLabels: {pool: work}\n",
    "talos/patches/zigbee.yaml": "machine:\n  nodeLabels: {usb: zigbee}\n",
    "talos/nodes/cp-1.yaml.j2": "machine:\n  type: controlplane\n---\nkind: HostnameConfig\nhostname: cp-1\n",
    "talos/nodes/worker/w-1.yaml": "kind: HostnameConfig\nhostname: w-1\n---\nmachine: {nodeLabels: {site: shed}}",
}
OMNI = {
    "omni/cluster.yaml": """
        kind: Cluster
        name: lab
        patches: [{file: omni/patches/site.yaml}]
        ---
        kind: ControlPlane
        machines: [0a1b]
        ---
        kind: Workers
        name: fast
        machineClass: {name: big, size: 2}
        patches: [{inline: {machine: {nodeLabels: {disk: ssd}}}}]
        ---
        kind: Machine
        name: 0a1b
        patches: [{inline: "machine: {network: {hostname: cp-1}}"}]
        """,
    "omni/patches/site.yaml": "machine: {nodeLabels: {site: home}}",
}
ANSIBLE = {
    "inventory/hosts.ini": """
        [master]
        cp-1 ansible_host=10.0.0.1
        [node]
        w-[1:2]
        10.0.0.9 extra_agent_args="--node-label usb=zigbee --node-taint usb=zigbee:NoSchedule"
        [nas]
        files
        [k3s_cluster:children]
        master
        node
        """,
    "inventory/group_vars/all.yml": """
        extra_server_args: >-
          --node-label=site=home
          {{ '--node-taint node-role.kubernetes.io/master=true:NoSchedule' if k3s_master_taint else '' }}
        agent_config_yaml: |
          node-label: [pool=work, "rack={{ rack }}"]
        """,
    "inventory/group_vars/gone.yml": "node_labels: [old=label]",
    "inventory/host_vars/w-2/main.yml": "k3s_agent: {node-label: [disk=ssd]}",
    "inventory/host_vars/w-2/vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n3031",
}
TOPF = {
    "talos/topf.yaml": "clusterName: lab\nnodes: [{host: cp-1, role: control-plane}, {host: w-1, role: worker}]",
    "talos/all/name.yaml.tpl": 'kind: HostnameConfig\nhostname: "{{ .Node.Host }}"',
    "talos/node/w-1/labels.yaml": "machine: {nodeLabels: {disk: ssd}}",
}


def tree_of(files):
    return Tree("", {}, lambda ids: []).patched({path: textwrap.dedent(text).encode() for path, text in files.items()})


def load(files, *pools):
    return load_cluster(ClusterConfig("test", pools=pools or (next(iter(files)),)), tree_of(files), Options())


def state(kind, **values):
    return json.dumps(
        {"format_version": "1.0", "values": {"root_module": {"resources": [{"type": kind, "values": values}]}}}
    )


@pytest.mark.parametrize(
    ("selector", "more", "names"),
    [
        ("{}", "", ["w-1"]),
        ("{site: home}", ANY_TAINT, ["cp-1"]),
        ("{pool: work}", ANY_TAINT, ["w-1"]),
        (f"{{{ROLE}: ''}}", ANY_TAINT, ["cp-1"]),
        ("{rack: any, gpu: nvidia, cpu: only, usb: zigbee}", ANY_TAINT, ["cp-1", "w-1"]),
        ("{disk: tape}", ANY_TAINT, []),
        ("{kubernetes.io/hostname: nowhere}", ANY_TAINT, []),
    ],
)
def test_talos_layers_add_up_and_what_a_template_decides_is_unknown(selector, more, names):
    assert fits(load(LAYERS, "talos/**"), selector, more) == names


def test_a_snapshot_keeps_what_is_unknown():
    files = [File(path, tree_of(LAYERS).read) for path in LAYERS]
    again = cluster(snapshot(read_inventories(files)))
    assert (fits(again, "{gpu: nvidia}"), fits(again, "{disk: tape}"), again.knows_taints) == (["w-1"], [], False)


@pytest.mark.parametrize("printed", ["{{ labels | tojson }}", "\n    {{- toYaml .labels }}", "\n    ${key}: ${value}"])
def test_a_template_that_prints_labels_may_print_any(printed):
    found = load({"worker.yaml.tpl": f"machine:\n  type: worker\n  nodeLabels: {printed}\n"})
    assert len(fits(found, "{disk: tape}")) == 1


def test_whole_talos_configs_stay_pools_of_their_own():
    files = {f"{name}.yaml": f"machine:\n  type: worker\n  nodeLabels: {{{name}: y}}" for name in ("fast", "slow")}
    assert fits(load(files, "*.yaml"), "{fast: 'y'}") == ["fast"]


def test_a_talos_patch_alone_is_refused():
    with pytest.raises(FileError, match=r"^gpu.yaml: it has no `machine.type` and no host name"):
        load({"gpu.yaml": "machine:\n  nodeLabels: {a: b}"})


def test_a_talos_worker_cannot_taint_itself_or_take_a_role():
    labels = (
        "{node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: a, intel.feature.node.kubernetes.io/gpu: x}"
    )
    found = cluster(f"machine:\n  type: worker\n  nodeLabels: {labels}\n  nodeTaints: {{db: NoSchedule}}")
    assert fits(found) == ["inventory"]
    assert list(map(str, found.pools[0][0].refused)) == ["node-role.kubernetes.io/worker", "db:NoSchedule"]
    assert len(list(pool_drift(found))) == 1


def test_an_empty_map_in_a_talconfig_replaces_the_groups():
    text = "clusterName: a\nnodes: [{hostname: a, nodeLabels: {}}, {hostname: b}]\nworker: {nodeLabels: {disk: ssd}}"
    assert fits(cluster(text), "{disk: ssd}") == ["b"]


def test_what_sops_encrypted_in_a_talconfig_is_unknown():
    secret = "'ENC[AES256_GCM,data:eA==]'"
    found = cluster(f"clusterName: a\nnodes: [{{hostname: {secret}, controlPlane: {secret}}}]\npatches: [{secret}]")
    assert fits(found, f"{{{ROLE}: '', disk: ssd}}") == ["node-1"]


def test_an_omni_template_gives_machines_and_sized_pools():
    found = load(OMNI)
    assert [(each.name, each.size, each.is_pool) for each in found.nodes] == [("cp-1", 1, False), ("fast", 2, True)]
    assert (fits(found, "{site: home}", ANY_TAINT), fits(found, "{disk: ssd}")) == (["cp-1", "fast"], ["fast"])


def test_an_omni_patch_that_is_kept_out_of_git_is_unknown_unless_it_has_an_example():
    files = {"omni/cluster.yaml": OMNI["omni/cluster.yaml"]}
    assert (fits(load(files), "{a: b}"), len(load(files).notes)) == (["fast"], 1)
    assert fits(load(files | {"omni/patches/site.yaml.example": "machine: {}"}), "{a: b}") == []


def test_topf_gives_each_node_the_patches_of_its_folders():
    assert fits(load(TOPF), "{kubernetes.io/hostname: w-1, disk: ssd}", ANY_TAINT) == ["w-1"]
    assert fits(load(TOPF)) == ["w-1"]


@pytest.mark.parametrize(
    ("selector", "more", "names"),
    [
        ("{}", "", ["cp-1", "w-1", "w-2"]),
        (f"{{{ROLE}: 'true', site: home}}", "", ["cp-1"]),
        ("{site: home}", ANY_TAINT, ["cp-1"]),
        ("{pool: work, rack: any}", "", ["w-1", "w-2"]),
        ("{disk: ssd, old: label}", "", ["w-2"]),
        ("{usb: zigbee, kubernetes.io/hostname: any}", ANY_TAINT, ["10.0.0.9"]),
        ("{kubernetes.io/hostname: files}", "", []),
    ],
)
def test_an_ansible_inventory_is_read_with_its_variables(selector, more, names):
    assert fits(load(ANSIBLE), selector, more) == names


def test_deleting_a_hosts_variables_is_reviewed(repo):
    files = {path: textwrap.dedent(text) for path, text in ANSIBLE.items()}
    files |= {"inventory/host_vars/w-1.yml": "node_labels: {node.webgrip.io/pool: db}"}
    files |= {".placement.yaml": "clusters: {home: {pools: inventory/hosts.ini}}"}
    repo.commit(files | {"k/kustomization.yaml": kustomization("a.yaml"), "k/a.yaml": pinned("db")})
    review = repo.propose({"inventory/host_vars/w-1.yml": None})
    assert only(review).workload == "Deployment/api"


def test_gke_taints_arm_pools_and_tolerates_that_for_a_pod_that_asks_for_arm():
    found = cluster(state("google_container_node_pool", name="arm", node_config=[{"machine_type": "c4a-standard-4"}]))
    assert (fits(found), fits(found, "{kubernetes.io/arch: arm64}")) == ([], ["arm"])


def test_eks_auto_mode_brings_its_pools():
    found = cluster(
        state("aws_eks_cluster", compute_config=[{"enabled": True, "node_pools": ["general-purpose", "system"]}])
    )
    assert fits(found, "{eks.amazonaws.com/compute-type: auto}") == ["general-purpose"]


def test_a_node_pool_with_replicas_has_that_many_nodes():
    text = (
        "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, spec: {replicas: 2, template: {spec: {}}}}"
    )
    assert [each.size for each in cluster(text).nodes] == [2]


@pytest.mark.parametrize(
    "text",
    [
        "nodes: [{name: a}]\nnodes: [{name: b}]",
        '{"nodes": [{"name": "a"}],\n\t"nodes": [{"name": "\\ud83d\\ude00"}]}',
        "items:\nitems:\n" + "- {kind: Node, metadata: {name: a}}\n" * 4000 + "kind: List",
    ],
    ids=["yaml", "json", "large"],
)
def test_a_key_that_is_given_twice_is_refused(text):
    with pytest.raises(FileError, match=r'^inventory.yaml:2: "\w+" is given twice, first on line 1'):
        inventory(text)


def test_an_ansible_group_called_cluster_is_no_talos_patch():
    assert fits(load({"hosts.yaml": "cluster:\n  children:\n    masters:\n      hosts: {a: {}}\n"})) == ["a"]


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_declaration_is_read_or_refused_and_never_crashes(data):
    files = data.draw(st.sampled_from([LAYERS, OMNI, ANSIBLE, TOPF]))
    path = data.draw(st.sampled_from(sorted(files)))
    words = re.split(r"(\s+)", textwrap.dedent(files[path]))
    odd = [
        "",
        "[]",
        "{}",
        "[a]",
        "[{a: b}]",
        "{a: [b]}",
        "3",
        "null",
        "{{",
        "{% if a %}",
        "{% endif %}",
        "'",
        "\n---\n",
    ]
    words[data.draw(st.integers(0, len(words) - 1))] = data.draw(st.sampled_from(odd))
    with suppress(FileError):
        assert load(files | {path: "".join(words)}, *["talos/**"] * (files is LAYERS)).nodes


def admission(configuration):
    return f"cluster: {{apiServer: {{admissionControl: [{{name: PodSecurity, configuration: {configuration}}}]}}}}"


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ("machine: {}", ("baseline", {"kube-system"})),
        (admission("{exemptions: {namespaces: [rook]}}"), ("baseline", {"kube-system", "rook"})),
        (admission("{defaults: {enforce: privileged}}"), ("privileged", {"kube-system"})),
        (admission("{defaults: {enforce: '${LEVEL}'}}"), None),
        ("[{op: remove, path: /cluster/apiServer/admissionControl}]", None),
        ("cluster: {apiServer: {admissionControl: {$$patch: delete}}}", None),
        ("cluster: {apiServer: {admissionControl: []}}", None),
        ("cluster: {apiServer: {extraArgs: {disable-admission-plugins: PodSecurity}}}", None),
        ("{apiVersion: v1alpha1, kind: KubeAdmissionControlConfig, name: PodSecurity, $patch: delete}", None),
        ("ENC[AES256_GCM,data:x]", None),
    ],
)
def test_talos_enforces_baseline_unless_a_patch_says_otherwise(patch, expected):
    config = {"clusterName": "a", "nodes": [{"hostname": "a", "controlPlane": True}], "patches": [patch]}
    assert load({"talconfig.yaml": json.dumps(config)}, "talconfig.yaml").state.pod_security == expected


def test_a_whole_talos_config_without_the_plugin_enforces_nothing():
    config = "version: v1alpha1\nmachine: {type: controlplane}\n"
    assert load({"a.yaml": config}, "a.yaml").state.pod_security is None
