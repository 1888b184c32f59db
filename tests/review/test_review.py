import pytest

from bot import api
from bot.config import Config
from bot.model.options import Options
from bot.review import explain, try_values
from bot.review.judge.examine import needed_experiments
from bot.rules import all_rules
from demo import incident
from tests.support.repos import START, Repo, rules_of

SELECTOR = "nodeSelector:\n  node.webgrip.io/pool: worker\n"
PRIVATE = {"charts/app/values.yaml": SELECTOR}
CLUSTERS = (
    "clusters:\n  homelab: {home: true, nodes: clusters/homelab.yaml}\n  staging: {nodes: clusters/staging.yaml}\n"
)
OFFLINE = Options(offline=True)


def test_an_id_survives_moved_lines_a_moved_chart_and_a_version_bump(repo):
    (first,) = repo.audit(PRIVATE).findings
    repo.git("mv", "charts/app", "helm")
    chart = START["charts/app/Chart.yaml"].replace("0.1.0", "0.2.0")
    (second,) = repo.audit({"helm/values.yaml": f"# Moved.\n{SELECTOR}", "helm/Chart.yaml": chart}).findings
    assert (second.id, second.location) == (first.id, ("helm/values.yaml", 3))


def test_two_charts_of_one_name_have_ids_of_their_own(repo):
    copy = {path.replace("charts/", "other/"): text for path, text in (START | PRIVATE).items() if "charts/" in path}
    assert len({each.id for each in repo.audit(PRIVATE | copy).findings}) == 2


def test_the_table_gives_each_cluster_before_and_after(repo):
    repo.commit({".placement.yaml": CLUSTERS})
    (finding,) = repo.propose(PRIVATE).findings
    assert [each[:4] for each in finding.fits] == [
        ("homelab", "3 of 3 nodes", "2 of 3 nodes", False),
        ("staging", "1 of 2 nodes", "0 of 2 nodes", True),
    ]


def test_with_home_only_off_a_stranded_cluster_is_still_reported(repo):
    repo.commit({".placement.yaml": CLUSTERS + "rules: {home-only: off}\n"})
    assert rules_of(repo.propose(PRIVATE)) == ["unschedulable"]


def test_the_override_for_a_privileged_pod_keeps_it_off_the_control_plane(repo):
    (finding,) = repo.propose({"charts/app/values.yaml": f"privileged: true\n{SELECTOR}"}).findings
    assert finding.fix.values["nodeSelector"] is None
    assert "DoesNotExist" in str(finding.fix.values["affinity"])
    assert "node-role.kubernetes.io/control-plane" in finding.fix.advice


def test_the_advice_names_what_a_pinned_node_has_and_the_others_lack(repo):
    repo.commit({".placement.yaml": CLUSTERS})
    (finding,) = repo.propose({"charts/app/values.yaml": "nodeSelector: {kubernetes.io/hostname: pi-1}\n"}).findings
    assert "kubernetes.io/arch=arm64" in finding.fix.advice


def test_a_null_in_a_parent_clears_a_subchart_default_on_helm_3_only(repo, each_helm):
    sub = {path.replace("charts/app/", "charts/app/charts/sub/"): text for path, text in (START | PRIVATE).items()}
    sub["charts/app/charts/sub/Chart.yaml"] = "apiVersion: v2\nname: sub\nversion: 0.1.0\n"
    repo.commit({**sub, "charts/app/templates/web.yaml": None, "charts/app/values.yaml": ""})
    review = repo.propose({"charts/app/values.yaml": "sub:\n  nodeSelector: null\n"})
    if "helm-3" in str(each_helm):
        assert (rules_of(review), rules_of(review, "resolved")) == ([], ["home-only"])
    else:
        assert rules_of(review) == ["empty-override"]
        assert "Helm 4 ignores it" in review.findings[0].message


def test_a_patch_that_would_change_another_chart_is_not_offered(repo):
    library = {
        "charts/lib/Chart.yaml": "apiVersion: v2\nname: lib\ntype: library\nversion: 0.1.0\n",
        "charts/lib/templates/_pod.tpl": '{{- define "pod" }}\napiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n'
        "  containers: [{name: a, image: a}]\n  nodeName: nuc-1\n{{- end }}\n",
    }

    def user(name):
        chart = (
            f'apiVersion: v2\nname: {name}\nversion: 0.1.0\ndependencies: [{{name: lib, repository: "file://../lib"}}]'
        )
        return {f"charts/{name}/Chart.yaml": chart, f"charts/{name}/templates/pod.yaml": '{{ include "pod" . }}'}

    def patches(review):
        return [(each.fix and each.fix.patch) or "" for each in review.findings if each.rule == "hardcoded"]

    first, second = patches(repo.audit(library | user("one") | user("two")))
    assert first == second
    assert ".Values.nodeName" in first
    # That value would now move the second chart's pod.
    others = patches(repo.audit({"charts/two/values.yaml": "nodeName: pi-1\n"}))
    assert [".Values.nodeName" in each for each in others] == [False, False]


@pytest.mark.parametrize("path", ["README.md", ".github/workflows/ci.yaml", "charts/app/README.md"])
def test_a_change_that_touches_no_source_runs_no_helm(repo, monkeypatch, path):
    monkeypatch.setenv("PLACEMENT_HELM", "/nonexistent")
    review = repo.propose({path: "changed: true\n"})
    assert (review.sources, review.is_quiet, review.outcome) == ((), True, "passed")


def test_what_was_not_rendered_is_never_plain_success(repo):
    repo.commit({"charts/app/templates/guard.yaml": '{{ if .Values.bad }}{{ fail "bad" }}{{ end }}'})
    assert repo.propose({"charts/app/values-staging.yaml": "bad: true\n"}).outcome == "unchecked"
    repo.git("checkout", "-q", "main")
    repo.commit({".placement.yaml": "on_unchecked: fail\n"})
    assert api.review(repo.path, "main", "change").outcome == "failed"


def test_a_ci_file_that_is_meant_to_be_rejected_is_no_gap_in_other_changes(repo):
    guard = '{{ if .Values.bad }}{{ fail "bad" }}{{ end }}'
    repo.commit({"charts/app/templates/guard.yaml": guard, "charts/app/ci/bad-values.yaml": "bad: true\n"})
    review = repo.propose({"charts/app/values.yaml": "replicas: 2\n"})
    assert (len(review.skipped), review.outcome) == (1, "passed")


def test_a_broken_inventory_at_base_gives_way_to_heads(repo):
    repo.commit({".placement.yaml": CLUSTERS, "clusters/staging.yaml": "refused\n"})
    review = repo.propose({"clusters/staging.yaml": START["clusters/staging.yaml"]})
    assert review.is_quiet
    assert "broken at base" in review.notices[0]


def test_explain_gives_each_constraints_line_and_each_nodes_verdict(repo):
    repo.commit({".placement.yaml": CLUSTERS})
    (finding,) = repo.propose(PRIVATE).findings
    for target in (finding.id, "deployment/web", "web"):
        (explanation,) = explain(repo.path, "main", "change", target, OFFLINE)
        assert explanation.constraints == (
            ("nodeSelector", "node.webgrip.io/pool=worker", ("charts/app/values.yaml", 2), "nodeSelector"),
        )
        assert [each.name for each in explanation.clusters[0].nodes if each.fits] == ["nuc-1", "pi-1"]
    assert explain(repo.path, "main", "change", "other", OFFLINE) == ()


def test_trying_values_compares_head_with_and_without_them(repo):
    repo.propose(PRIVATE)
    review = try_values(repo.path, "change", {"nodeSelector": None}, OFFLINE, "main")
    assert rules_of(review, "resolved") == ["home-only"]
    assert [(each.field, each.effect) for each in review.changes] == [("nodeSelector", "loosens")]


def test_a_bumped_submodule_in_a_chart_is_not_checked(repo):
    for branch, sha in (("main", "1" * 40), ("change", "2" * 40)):
        repo.git("checkout", "-q", "-B", branch)
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{sha},charts/app/charts/db")
        repo.git("commit", "-q", "-m", "Bump")
    (skip,) = api.review(repo.path / "charts", "main", "change").unchecked
    assert "submodule" in skip.reason


def test_the_labels_of_a_private_runtime_class_stay_private(repo, tmp_path):
    runtime = "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: kata}\n"
    scheduling = "scheduling: {nodeSelector: {secret-marker: x}}\n"
    (tmp_path / "work.yaml").write_text(f"{START['clusters/staging.yaml']}---\n{runtime}{scheduling}")
    repo.commit({".placement.yaml": "clusters: {work: {inventory: work}}\n"})
    pod = "kind: Pod\napiVersion: v1\nmetadata: {name: a}\nspec: {runtimeClassName: kata, containers: [{name: a}]}\n"
    review = repo.propose({"charts/app/templates/pod.yaml": pod}, inventories={"work": tmp_path / "work.yaml"})
    assert rules_of(review) == ["unschedulable"]
    assert "secret-marker" not in api.as_json(review)


def test_a_branch_that_was_cut_before_a_cluster_was_listed_is_judged_against_it(tmp_path):
    homelab = "clusters:\n  homelab: {nodes: clusters/homelab.yaml}\n"
    repo = Repo(tmp_path, incident.BASE | {".placement.yaml": homelab})
    assert repo.propose(incident.FIX).failing == []
    repo.git("checkout", "-q", "main")
    repo.commit({".placement.yaml": incident.BASE[".placement.yaml"]})
    repo.git("checkout", "-q", "change")
    assert [each.clusters for each in repo.propose({}).failing] == [("staging",)]


def test_a_block_that_is_never_closed_is_told_at_the_line_that_opens_it(repo):
    (finding,) = repo.propose({"charts/app/templates/open.yaml": "{{ if .Values.a }}\na: b\n"}).findings
    assert finding.location == ("charts/app/templates/open.yaml", 1)


def test_with_no_rule_off_the_experiments_are_those_that_the_rules_need():
    assert needed_experiments(Config()) == {rule.needs for rule in all_rules().values() if rule.needs}
