import pytest

from bot.sources.helmfile import source
from bot.support import process
from tests.support.gitops import POOL, TWO, line_at, only, reasons
from tests.support.repos import rules_of

RELEASE = "releases:\n  - name: app\n    chart: ./charts/app\n"
ENVIRONMENTS = "environments:\n  homelab: {values: [{pool: %s}]}\n  staging: {values: [{pool: none}]}\n---\n"
TEMPLATED = RELEASE + '    installed: {{ eq .Environment.Name "homelab" }}\n    values: [values.yaml.gotmpl]\n'
VALUES = {"values.yaml.gotmpl": f"nodeSelector:\n  {POOL}: {{{{ .Values.pool }}}}\n"}


@pytest.fixture(autouse=True)
def clusters_and_sandbox(repo, jail):
    jail(True)
    repo.commit(TWO)


def test_a_plain_helmfile_is_read_with_its_values_files(repo):
    repo.commit({"helmfile.yaml": RELEASE + "    values: [app.yaml]\n", "app.yaml": "{}"})
    finding = only(repo.propose({"app.yaml": f"nodeSelector:\n  {POOL}: gpu\n"}))
    assert (finding.source, line_at(repo, finding)) == ("Release/app in helmfile.yaml", ("app.yaml", f"{POOL}: gpu"))


def test_set_wins_over_the_values(repo):
    more = "    values: [{nodeSelector: {disk: tape}}]\n    set: [{name: nodeSelector.disk, value: %s}]\n"
    assert rules_of(repo.propose({"helmfile.yaml": RELEASE + more % "ssd"})) == []
    assert "disk=floppy" in only(repo.propose({"helmfile.yaml": RELEASE + more % "floppy"})).message


def test_a_release_that_is_not_installed_is_not_judged(repo):
    more = "    installed: false\n    values: [{nodeSelector: {disk: tape}}]\n"
    assert rules_of(repo.propose({"helmfile.yaml": RELEASE + more})) == []


def test_each_environment_is_bound_to_the_cluster_of_its_name(repo):
    helmfile = ENVIRONMENTS % "a" + RELEASE + '    values: ["env/{{ .Environment.Name }}.yaml"]\n'
    repo.commit({"helmfile.yaml": helmfile, "env/homelab.yaml": "{}", "env/staging.yaml": "{}"})
    assert only(repo.propose({"env/staging.yaml": f"nodeSelector: {{{POOL}: worker}}"})).clusters == ("staging",)


def test_a_templated_helmfile_is_run_in_the_sandbox_or_named(repo):
    repo.commit(VALUES | {"helmfile.yaml.gotmpl": ENVIRONMENTS % "worker" + TEMPLATED})
    review = repo.propose({"helmfile.yaml.gotmpl": ENVIRONMENTS % "gpu" + TEMPLATED})
    if process.bubblewrap():
        assert (only(review).clusters, review.skipped) == (("homelab",), ())
    else:
        assert "only in the sandbox" in reasons(review)


def test_without_the_sandbox_a_templated_helmfile_is_not_run(repo, jail):
    jail(False)
    review = repo.propose(VALUES | {"helmfile.yaml.gotmpl": ENVIRONMENTS % "gpu" + TEMPLATED})
    assert rules_of(review) == []
    assert "only in the sandbox" in reasons(review)


def test_a_secret_is_unknown_and_its_backend_is_not_asked(repo):
    secret = 'nodeSelector: {disk: {{ fetchSecretValue "ref+echo://tape" }} }'
    review = repo.propose({"helmfile.yaml": RELEASE + "    values: [a.yaml.gotmpl]\n", "a.yaml.gotmpl": secret})
    assert (rules_of(review), review.outcome) == ([], "unchecked")


def test_a_hook_is_not_run(repo, tmp_path):
    hook = f"hooks: [{{events: [prepare], command: touch, args: [{tmp_path}/ran]}}]\n"
    review = repo.propose(VALUES | {"helmfile.yaml.gotmpl": ENVIRONMENTS % "gpu" + hook + TEMPLATED})
    assert not (tmp_path / "ran").exists()
    assert review.outcome != "passed"


def test_an_archived_helmfile_is_not_judged(repo):
    more = "    values: [{nodeSelector: {disk: tape}}]\n"
    assert rules_of(repo.audit({"archive/helmfile.yaml": RELEASE.replace("./", "../") + more})) == []


def test_a_release_mounts_no_claim_of_another_namespace(repo):
    pod = (
        "apiVersion: v1\nkind: Pod\nmetadata: {name: db}\nspec:\n  containers: [{name: db, image: db}]\n"
        "  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n"
    )
    claim = "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, namespace: other}\n"
    inventory = (repo.path / "clusters/homelab.yaml").read_text() + claim
    repo.commit({"charts/app/templates/db.yaml": pod, "clusters/homelab.yaml": inventory})
    review = repo.propose({"helmfile.yaml": RELEASE + "    namespace: media\n"})
    assert "missing-reference" in rules_of(review)


@pytest.mark.parametrize(
    ("given", "rules"),
    [
        ("values: [{app: {}}]", []),
        ("values: [{app: {enabled: 'yes'}}]", []),
        ("values: [{app: {enabled: true}}]", ["unschedulable"]),
        ("values: [{app: {}}], defaults: [{app: {enabled: true}}]", ["unschedulable"]),
        ("values: [{app: {}}], secrets: [secrets.yaml]", ["unschedulable"]),
    ],
)
def test_a_condition_holds_only_where_it_is_true_or_may_be(repo, given, rules):
    more = "    condition: app.enabled\n    values: [{nodeSelector: {disk: tape}}]\n"
    assert (
        rules_of(repo.propose({"helmfile.yaml": f"environments:\n  default: {{{given}}}\n---\n{RELEASE}{more}"}))
        == rules
    )


def test_a_parent_can_meet_the_condition_of_its_helmfiles(repo):
    more = "    condition: app.enabled\n    values: [{nodeSelector: {disk: tape}}]\nvalues: [{app: {}}]\n"
    parent = "helmfiles: [{path: inner.yaml, values: [{app: {enabled: true}}]}]"
    assert only(repo.propose({"helmfile.yaml": parent, "inner.yaml": RELEASE + more}))


def test_a_file_that_a_template_reads_from_outside_its_folder_is_an_input(repo):
    helmfile = RELEASE.replace("./", "../") + "    values: [a.yaml.gotmpl]\n"
    template = 'nodeSelector: {disk: {{ readFile "../shared/disk.txt" }} }'
    repo.commit({"deploy/helmfile.yaml": helmfile, "deploy/a.yaml.gotmpl": template, "shared/disk.txt": "ssd"})
    assert repo.propose({"shared/disk.txt": "tape"}).outcome == ("failed" if process.bubblewrap() else "unchecked")


def test_each_release_is_found_on_its_own_line_with_one_more_reading(repo, monkeypatch):
    entry = "  - {name: %s, chart: far/app, values: [{nodeSelector: {disk: tape}}]}\n"
    readings, read = [], source.read_states
    monkeypatch.setattr(source, "read_states", lambda *arguments: readings.append(1) or read(*arguments))
    review = repo.audit({"helmfile.yaml": "releases:\n" + "".join(entry % name for name in ("r10", "r1", "r2", "r3"))})
    lines = {each.workload: each.location.line for each in review.findings}
    assert lines == {"Release/r10": 2, "Release/r1": 3, "Release/r2": 4, "Release/r3": 5}
    assert len(readings) <= 2


def test_an_inline_value_is_blamed_on_its_own_release(repo):
    entry = "  - {name: %s, chart: ./charts/app, values: [{web: {nodeSelector: {disk: ssd}}}]}\n"
    review = repo.audit({"helmfile.yaml": "releases:\n" + entry % "r10" + entry % "r1"})
    lines = {each.source: each.location.line for each in review.findings if each.rule == "ignored-value"}
    assert lines == {"Release/r10 in helmfile.yaml": 2, "Release/r1 in helmfile.yaml": 3}
