import re
from pathlib import Path

import pytest

from bot.clusters.loading import load_cluster
from bot.config import ClusterConfig, parse_config
from bot.config.values import PRESETS
from bot.git import Repository
from bot.model.options import Options
from bot.support.errors import FileError
from tests.support.placing import fits

ROLE = "node-role.kubernetes.io/control-plane"
NODE_POOL = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu}, spec: {template: {spec: {}}}}"


def load(repo, files=None, granted=None, **entry):
    repo.write(files or {})
    return load_cluster(
        ClusterConfig("test", **entry), Repository(repo.path).tree(None), Options(inventories=granted or {})
    )


def test_a_cluster_without_an_inventory_is_none(repo):
    assert load(repo) is None


def test_each_preset_takes_a_plain_pod_and_has_no_private_label(repo):
    presets = {name: load(repo, preset=name) for name in PRESETS}
    assert all(fits(each, "{kubernetes.io/os: linux}") and not fits(each, "{disk: ssd}") for each in presets.values())

    def having(selector):
        return [name for name, each in presets.items() if fits(each, selector, "tolerations: [{operator: Exists}]")]

    assert having(f"{{{ROLE}: ''}}") == ["kind", "talos"]
    assert having(f"{{{ROLE}: 'true'}}") == ["k3s"]
    assert having("{cloud.google.com/gke-nodepool: any}") == ["gke", "gke-autopilot"]
    assert having("{topology.kubernetes.io/zone: any}") == ["eks", "eks-auto", "gke", "gke-autopilot", "aks", "talos"]


def test_observed_nodes_stand_for_their_pool_unless_it_can_grow(repo):
    pools = """pools:
      - {name: fixed, size: 1, match: {code14.nl/pool: worker}}
      - {name: growing, match: {code14.nl/pool: batch}}
      - {name: coming, size: 1}"""
    found = load(repo, {"pools.yaml": pools}, nodes=("clusters/staging.yaml",), pools=("pools.yaml",))
    assert fits(found) == ["coming", "growing", "stg-1"]
    assert found.files == ("clusters/staging.yaml", "pools.yaml")


def test_a_glob_passes_over_other_objects_but_not_over_a_broken_file(repo):
    files = {"pools/gpu.yaml": NODE_POOL, "pools/class.yaml": "kind: EC2NodeClass"}
    assert fits(load(repo, files, pools=("pools/*.yaml",))) == ["gpu"]
    with pytest.raises(FileError, match=r"^pools/cpu.yaml: the file is empty"):
        load(repo, {"pools/cpu.yaml": ""}, pools=("pools/*.yaml",))


def test_a_missing_file_is_an_error(repo):
    with pytest.raises(FileError, match=r"^nodes.yaml: no such file"):
        load(repo, nodes=("nodes.yaml",))


def test_an_inventory_on_the_server_needs_a_grant_and_is_private_even_in_errors(repo, tmp_path):
    kept = tmp_path / "work.yaml"
    kept.write_text("nodes: [{name: secret-node}]")
    assert load(repo, granted={"work": kept}, inventory="work").private
    with pytest.raises(FileError, match="is granted to this repository"):
        load(repo, granted={"other": kept}, inventory="work")
    kept.write_text("nodes: [{name: secret-node}, {name: secret-node}]")
    with pytest.raises(FileError, match="cannot be used") as caught:
        load(repo, granted={"work": kept}, inventory="work")
    assert "secret" not in str(caught.value)
    assert str(tmp_path) not in str(caught.value)


def test_the_config_in_the_docs_loads():
    page = (Path(__file__).parent.parent.parent / "docs/inventories.md").read_text()
    (example,) = re.findall(r"```yaml\n(clusters:.*?)```", page, re.S)
    assert [each.name for each in parse_config(example.encode()).clusters] == ["homelab", "staging", "cloud", "work"]
