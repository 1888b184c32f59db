"""What is unknown shows as unknown in every command, and every command gives a workload the same nodes."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.model.map import Standing
from bot.model.options import Options
from bot.placement.match import replicas
from bot.report.markdown import explanation, summary
from bot.review import audit_drain, explain
from bot.review.select.revisions import Revisions
from bot.review.views.map import map_of
from tests.support.cases import run_cli
from tests.support.estates import HOST, estate, node, workload
from tests.support.gitops import HOME, deployment, flux, kustomization
from tests.support.repos import START, Repo, rules_of

OFFLINE = Options(offline=True)
RADIO = "feature.node.kubernetes.io/usb-radio"
DECLARED = {"home.yaml": "nodes: [{name: ash}, {name: elm}, {name: oak}]\n"}
UP_TO = f"up to 3 of 3 nodes; the inventory does not tell the label `{RADIO}`"


def deploying(*objects):
    return {"apps/all.yaml": yaml.safe_dump_all(objects)}


@pytest.fixture
def zigbee(tmp_path):
    repo = estate(tmp_path, [], [workload("hub")], DECLARED)
    return repo, repo.propose(deploying(workload("hub", nodeSelector={RADIO: "true"})))


def test_a_label_that_no_inventory_tells_raises_nothing_and_gives_no_all_clear(zigbee):
    repo, review = zigbee
    assert (review.findings, review.outcome) == ((), "unchecked")
    assert "| up to 3 of 3 nodes |" in summary(review, limit=None)
    assert "does not tell the label" in run_cli("check", "--repo", repo.path).stdout
    assert UP_TO in run_cli("fit", repo.path / "apps/all.yaml", "--nodes", repo.path / "home.yaml").stdout
    assert "up to 3 of 3" in run_cli("map", "--repo", repo.path).stdout
    assert "✅" not in explanation(explain(repo.path, "main", "change", "hub", OFFLINE), None)


def test_a_drain_of_a_node_that_may_have_the_stick_gets_no_all_clear(zigbee):
    repo, _ = zigbee
    assert "1 workload may have nowhere to go" in run_cli("map", "--repo", repo.path, "--without=ash").stdout
    review = audit_drain(repo.path, ["ash"], options=OFFLINE)
    assert (rules_of(review), review.outcome) == ([], "unchecked")


def test_a_doubt_that_base_had_is_told_and_leaves_the_check_alone(zigbee):
    repo, _ = zigbee
    repo.git("branch", "-f", "main")
    review = repo.propose(deploying(workload("hub", memory="1Gi", nodeSelector={RADIO: "true"})))
    assert (review.outcome, review.is_quiet, RADIO in review.skipped[0].reason) == ("passed", True, True)


def test_a_daemon_that_may_be_on_no_node_keeps_nothing_off_them(tmp_path):
    ports = {"containers": [{"name": "a", "ports": [{"containerPort": 80, "hostPort": 80}]}]}
    plugin = workload("plugin", "DaemonSet", nodeSelector={RADIO: "true"}, **ports)
    assert rules_of(estate(tmp_path, [], [plugin, workload("web", **ports)], DECLARED).audit()) == []


def test_a_search_for_the_replicas_nodes_that_gives_up_is_not_checked(tmp_path, monkeypatch):
    nodes = [node(name, {"zone": zone, "rack": rack}) for name, zone, rack in ("a11", "b12", "c21", "d11")]
    terms = [{"topologyKey": key, "labelSelector": {"matchLabels": {"app": "db"}}} for key in ("zone", "rack")]
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    repo = estate(tmp_path, nodes, [workload("db", replicas=2, affinity=apart)])
    assert repo.audit().outcome == "passed"
    monkeypatch.setattr(replicas, "_MAX_SEARCHED", 0)
    assert ["gave up" in each.reason for each in repo.audit().unchecked] == [True]


@pytest.mark.parametrize(
    ("optional", "pod", "found"),
    [
        (True, {"nodeSelector": {"disk": "${DISK:=tape}"}}, ["warning"]),
        (True, {"nodeSelector": {"disk": "tape"}, "hostname": "${NAME:=web}"}, ["error"]),
        (False, {"nodeSelector": {"disk": "${DISK:=tape}"}}, []),
    ],
)
def test_the_default_of_a_variable_that_an_optional_secret_may_set_is_at_most_a_warning(tmp_path, optional, pod, found):
    secret = {"substituteFrom": [{"kind": "Secret", "name": "site", "optional": optional}]}
    files = {
        "flux/ks.yaml": flux("apps", "./apps", postBuild=secret),
        "apps/kustomization.yaml": kustomization("a.yaml"),
    }
    review = Repo(tmp_path, START | HOME | files | {"apps/a.yaml": deployment(**pod)}).audit()
    assert [str(each.severity) for each in review.findings] == found
    assert bool(review.unchecked) == (not found)


def test_an_unknown_claim_is_named_where_it_silences_a_rule(tmp_path):
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "${CLAIM}"}}]
    review = estate(tmp_path, [node("a")], [workload("web")]).propose(deploying(workload("web", volumes=volumes)))
    assert ["`claimName` of `Deployment/web`" in each.reason for each in review.unchecked] == [True]


DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "caches.example.com"},
    "spec": {
        "group": "example.com",
        "names": {"kind": "Cache"},
        "versions": [
            {
                "name": "v1",
                "schema": {
                    "openAPIV3Schema": {
                        "type": "object",
                        "properties": {"spec": {"type": "object", "properties": {"tolerations": {"type": "array"}}}},
                    }
                },
            }
        ],
    },
}
LABELS = st.dictionaries(st.sampled_from(["disk", "zone", RADIO]), st.sampled_from(["a", "b"]), max_size=2)
NODES = st.lists(
    st.fixed_dictionaries(
        {"labels": LABELS, "taints": st.sampled_from([[], [], ["only=x:NoSchedule"]])},
        optional={"allocatable": st.just({"cpu": 4, "memory": "2Gi", "pods": 9}), "maybe": st.just(["disk"])},
    ),
    min_size=1,
    max_size=4,
)
PODS = st.fixed_dictionaries(
    {"nodeSelector": LABELS | st.just({HOST: "n0"})},
    optional={
        "kind": st.sampled_from(["DaemonSet", "Cache"]),
        "memory": st.just("3Gi"),
        "tolerations": st.just([{"operator": "Exists"}]),
        "runtimeClassName": st.just("kata"),
        "containers": st.just([{"name": "a", "ports": [{"containerPort": 80, "hostPort": 80}]}]),
    },
)


def manifest_of(name, pod):
    if pod.get("kind") != "Cache":
        return workload(name, **pod)
    spec = {"nodeSelector": pod["nodeSelector"], "tolerations": [{"key": "other", "operator": "Exists"}]}
    return {"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": name}, "spec": spec}


@settings(max_examples=25)
@given(NODES, st.lists(PODS, min_size=1, max_size=4))
def test_audit_map_fit_and_explain_give_each_workload_the_same_nodes(tmp_path_factory, nodes, pods):
    inventory = yaml.safe_dump({"nodes": [{"name": f"n{at}", **each} for at, each in enumerate(nodes)]})
    objects = [DEFINITION, *(manifest_of(f"w{at}", pod) for at, pod in enumerate(pods))]
    repo = estate(tmp_path_factory.mktemp("repo"), [], objects, {"home.yaml": inventory})
    answer = run_cli("fit", repo.path / "apps/all.yaml", "--nodes", repo.path / "home.yaml", "--format=json")
    fitted = json.loads(answer.stdout)["workloads"]
    (drawn,), audited = map_of(Revisions.of_one(repo.path, None, OFFLINE)).clusters, repo.audit()
    rows = {row.workload: row for row in drawn.rows}
    assert sorted(rows) == sorted(each["workload"] for each in fitted)
    for each in fitted:
        name, sure, maybe = each["workload"], each["fits"], each.get("may_fit", [])
        (explained,) = explain(repo.path, "main", "main", name, OFFLINE)[0].clusters
        assert [one.name for one in explained.nodes if one.fits] == sure
        assert [one.name for one in explained.nodes if one.fits is None] == maybe
        columns = list(zip(rows[name].cells, drawn.columns, strict=True))
        assert sorted(one.name for cell, column in columns if cell.sure for one in column) == sure
        assert sorted(one.name for cell, column in columns if cell.fitting > cell.sure for one in column) == maybe
        findings = [one for one in audited.findings if one.workload == name]
        assert {fit.after for one in findings for fit in one.fits} <= {explained.count_text}
        is_stranded = any(one.rule == "unschedulable" for one in findings)
        assert is_stranded == (rows[name].standing is Standing.NO_NODE) == (not sure + maybe)
        assert any(f"whether `{name}`" in one.reason for one in audited.unchecked) == bool(maybe and not sure)
