"""A partial inventory leaves the other nodes unknown."""

import pytest
import yaml

from bot.cli import main
from tests.support.estates import estate, node, workload
from tests.support.gitops import reasons
from tests.support.repos import Repo, rules_of

PARTIAL = {".placement.yaml": "clusters:\n  home: {nodes: home.yaml, partial: true, paths: [apps]}\n"}


def selecting(disk):
    return {"apps/all.yaml": yaml.safe_dump(workload("hub", nodeSelector={"disk": disk}))}


def test_what_no_listed_node_takes_is_not_checked_and_no_error(tmp_path):
    repo = estate(tmp_path, [node("ash", {"disk": "ssd"})], [workload("hub")], PARTIAL)
    review = repo.propose(selecting("nvme"))
    assert (review.findings, review.outcome) == ((), "unchecked")
    assert "lists only some of the nodes" in reasons(review)
    assert repo.propose(selecting("ssd")).outcome == "passed"


def test_a_taint_on_the_only_listed_node_is_no_error_and_no_fit(tmp_path):
    repo = estate(tmp_path, [node("ash", taints=["dedicated=db:NoSchedule"])], [workload("hub")], PARTIAL)
    review = repo.audit()
    assert (review.findings, review.outcome) == ((), "unchecked")


def test_a_nomad_cluster_can_be_partial(tmp_path):
    files = {
        ".placement.yaml": "clusters:\n  home: {pools: client.hcl}\n",
        "client.hcl": 'name = "ash"\ndatacenter = "dc1"\nclient {\n  enabled = true\n}\n',
        "a.nomad": 'job "a" {\n datacenters = ["dc2"]\n group "g" {\n task "t" {\n driver = "exec"\n}\n}\n}\n',
    }
    repo = Repo(tmp_path, files)
    assert rules_of(repo.audit()) == ["unschedulable"]
    review = repo.audit({".placement.yaml": "clusters:\n  home: {pools: client.hcl, partial: true}\n"})
    assert (review.findings, review.outcome) == ((), "unchecked")


def talos(name, role):
    return {f"talos/patches/{name}.yaml": f"machine:\n  type: {role}\n  network: {{hostname: {name}}}\n"}


@pytest.mark.parametrize(
    ("files", "is_partial"),
    [
        (talos("gpu", "worker"), True),
        (talos("ash", "worker") | talos("elm", "worker"), True),
        (talos("ash", "controlplane") | talos("elm", "worker"), False),
        ({"gpu.yaml": "apiVersion: v1\nkind: Node\nmetadata: {name: gpu, labels: {gpu: a}}\n"}, True),
    ],
)
def test_init_marks_patches_that_may_leave_nodes_out(tmp_path, capsys, files, is_partial):
    main(["init", "--repo", str(Repo(tmp_path, files).path), "--stdout"])
    [cluster] = yaml.safe_load(capsys.readouterr().out)["clusters"].values()
    assert cluster.get("partial", False) is is_partial
