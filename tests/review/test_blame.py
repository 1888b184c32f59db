"""A finding points at the edit that causes it, and its advice fits who can act."""

import yaml

from tests.support.estates import estate, node, workload
from tests.support.gitops import HOME, line_at, oci_release, only, packed_chart
from tests.support.repos import START, Repo

NODES = [node("ash", {"disk": "ssd"}), node("elm")]
DB = workload("db", nodeSelector={"disk": "ssd"})


def inventory(*nodes):
    return {"home.yaml": yaml.safe_dump({"observed": True, "nodes": list(nodes)})}


def test_a_relabelled_node_is_the_line_and_the_advice(tmp_path):
    repo = estate(tmp_path, NODES, [DB])
    finding = only(repo.propose(inventory(node("ash", {"disk": "hdd"}), node("elm", {"a": "b"}))))
    assert line_at(repo, finding) == ("home.yaml", "disk: hdd")
    assert line_at(repo, finding._replace(location=finding.affected)) == ("apps/all.yaml", "disk: ssd")
    assert f"`{finding.affected}`" in finding.message
    assert finding.fix.advice.startswith("This change takes the label `disk=ssd` away from `ash`.")


def test_a_new_taint_is_the_line(tmp_path):
    repo = estate(tmp_path, NODES, [DB])
    finding = only(repo.propose(inventory(node("ash", {"disk": "ssd"}, taints=["dedicated=gpu:NoSchedule"]), NODES[1])))
    assert line_at(repo, finding) == ("home.yaml", "- dedicated=gpu:NoSchedule")
    assert "puts the taint `dedicated=gpu:NoSchedule` on `ash`" in finding.fix.advice


def test_among_several_edits_the_new_strategy_is_the_line(tmp_path):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": "data", "namespace": "apps"},
        "spec": claim,
    }
    objects = [
        claim,
        workload("web"),
        workload("db", volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}]),
    ]
    repo = estate(tmp_path, NODES, objects)
    text = yaml.safe_dump_all(objects).replace("Recreate", "RollingUpdate").replace("image: app", "image: data")
    [finding] = repo.propose({"apps/all.yaml": text}).findings
    assert (finding.rule, finding.location.line) == (
        "volume-conflict",
        text[: text.rindex("RollingUpdate")].count("\n") + 1,
    )


def test_a_renamed_controller_is_the_line_for_the_pod_that_must_join_it(tmp_path):
    near = {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": "kubernetes.io/hostname"}
    web = workload("web", affinity={"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [near]}})
    repo = estate(tmp_path, NODES, [DB], {"apps/web/all.yaml": yaml.safe_dump(web)})
    finding = only(repo.propose({"apps/all.yaml": yaml.safe_dump(workload("pg", nodeSelector={"disk": "ssd"}))}))
    assert (finding.workload, finding.affected.path) == ("Deployment/web", "apps/web/all.yaml")
    assert line_at(repo, finding) in [("apps/all.yaml", "app: pg"), ("apps/all.yaml", "name: pg")]


def test_a_line_that_the_change_touches_stays(tmp_path):
    repo = estate(tmp_path, NODES, [DB])
    finding = only(repo.propose({"apps/all.yaml": yaml.safe_dump(workload("db", nodeSelector={"disk": "tape"}))}))
    assert (line_at(repo, finding), finding.affected) == (("apps/all.yaml", "disk: tape"), None)


def test_nobody_is_told_to_edit_a_strangers_template(tmp_path, monkeypatch):
    monkeypatch.setenv("PLACEMENT_CHART_DIR", str(tmp_path))
    web = START["charts/app/templates/web.yaml"]
    for version, template in (("1.0.0", web), ("2.0.0", web.replace("matchLabels: {app: web}", "matchLabels: {}"))):
        files = {"Chart.yaml": f"{{apiVersion: v2, name: app, version: {version}}}", "templates/web.yaml": template}
        (tmp_path / f"app-{version}.tgz").write_bytes(packed_chart("app", files))
    repo = Repo(tmp_path / "repo", START | HOME | {"apps/app.yaml": oci_release()})
    review = repo.propose({"apps/app.yaml": oci_release(ref={"tag": "2.0.0"}, values={"nodeselector": {"a": "b"}})})
    advice = {each.rule: each.fix.advice for each in review.findings if str(each.severity) != "note"}
    assert {"selects-all", "ignored-value"} <= advice.keys()
    assert all(each.startswith("The chart is not in this repository.") for each in advice.values())
