"""`placement-bot snapshot` against the real API server."""

import yaml

from conformance.random_pods import HOSTNAME, make_node


def test_a_snapshot_has_every_label_taint_and_cordon(cluster, nodes):
    assert [
        (each.name, each.labels, each.cordoned, {taint.key for taint in each.taints}) for each in cluster.nodes
    ] == [
        (
            each["metadata"]["name"],
            each["metadata"]["labels"],
            each["spec"]["unschedulable"],
            {taint["key"] for taint in each["spec"]["taints"]},
        )
        for each in nodes
    ]
    assert list(cluster.state.runtime_classes) == ["sandbox"]


def test_a_snapshot_is_stable_and_holds_no_address_or_id(kubernetes, cluster, take_snapshot):
    name = "ip-192-0-2-17.ec2.internal"
    node = make_node(name, {HOSTNAME: name, "alpha.eksctl.io/instance-id": "i-0123456789abcdef0"})
    node["spec"]["providerID"] = "aws:///zone-a/i-0123456789abcdef0"
    node["status"]["addresses"] = [{"type": "InternalIP", "address": "192.0.2.17"}]
    kubernetes.add_node(node)
    try:
        first = take_snapshot().stdout
        kubernetes.call("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"annotations": {"heartbeat": "later"}}})
        assert take_snapshot().stdout == first
    finally:
        kubernetes.call("DELETE", f"/api/v1/nodes/{name}")
    assert len(yaml.safe_load(first)["nodes"]) == len(cluster.nodes) + 1
    assert "192" not in first
    assert "i-0123" not in first


def test_a_failed_snapshot_keeps_the_old_file(take_snapshot, tmp_path):
    (tmp_path / "nodes.yaml").write_text("kept")
    done = take_snapshot("--context", "missing", "--output", str(tmp_path / "nodes.yaml"))
    assert (done.returncode, (tmp_path / "nodes.yaml").read_text()) == (2, "kept")
    assert "missing" in done.stderr
