"""A review judges the merge. Its lines and patches are for the pull request's branch."""

import pytest
import yaml

from bot.model.options import Options
from bot.review import explain, is_outdated, review
from tests.support.estates import estate, node, workload
from tests.support.gitops import TWO
from tests.support.repos import START, Repo, rules_of
from tests.support.watched import LOST, WATCHED

VALUES, TEMPLATE = "charts/app/values.yaml", "charts/app/templates/web.yaml"
FILLER = "".join(f"key{number}: 1\n" for number in range(8))
CONSTANT = START[TEMPLATE].replace("      containers:", "      nodeName: nuc-1\n      containers:")


def meanwhile(repo, files):
    """Cut the branch `change`, and then commit to `main`."""
    repo.git("branch", "change")
    repo.commit(files)
    repo.git("checkout", "-q", "change")


def line_at_head(repo, location):
    return (repo.path / location.path).read_text().splitlines()[location.line - 1].strip()


def test_two_edits_of_one_file_are_judged_together(repo):
    repo.commit(TWO | {"charts/app/values-staging.yaml": f"replicas: 1\n{FILLER}nodeSelector: {{}}\n"})
    fork, tolerant = repo.git("rev-parse", "HEAD"), "tolerations: [{operator: Exists}]\nimage: a\nreplicas: 1\n"
    meanwhile(repo, {"charts/app/values-staging.yaml": f"{tolerant}{FILLER}nodeSelector: {{}}\n"})
    batch = f"replicas: 1\n{FILLER}nodeSelector: {{code14.nl/pool: batch}}\n"
    found = repo.propose({"charts/app/values-staging.yaml": batch})
    assert (rules_of(found), found.base) == ([], fork)
    assert [change.field for change in found.changes] == ["nodeSelector"]

    (finding,) = repo.propose({"charts/app/values-staging.yaml": batch.replace("batch", "gpu")}).findings
    assert line_at_head(repo, finding.location) == "nodeSelector: {code14.nl/pool: gpu}"
    explained = explain(repo.path, "main", "change", finding.id, Options(offline=True))
    assert finding.location in [each.location for one in explained for each in one.constraints]


def test_a_file_in_conflict_is_taken_from_head(repo):
    meanwhile(repo, {VALUES: "nodeSelector: {kubernetes.io/os: linux}\n"})
    (change,) = repo.propose({VALUES: "nodeSelector: {kubernetes.io/arch: amd64}\n"}).changes
    assert (change.before, change.after) == ({"kubernetes.io/os": "linux"}, {"kubernetes.io/arch": "amd64"})


def test_a_patch_applies_to_head_where_the_base_branch_has_edited_the_same_files(repo):
    repo.commit({VALUES: f"{FILLER}nodeSelector: {{}}\n"})
    meanwhile(repo, {VALUES: f"added: 1\n{FILLER}nodeSelector: {{}}\n", TEMPLATE: f"# One.\n# Two.\n{START[TEMPLATE]}"})
    finding = next(each for each in repo.propose({TEMPLATE: CONSTANT}).findings if each.rule == "hardcoded")
    assert line_at_head(repo, finding.location) == "nodeName: nuc-1"
    repo.git("apply", "-", stdin=finding.fix.patch)
    assert "added" not in (repo.path / VALUES).read_text()
    assert "hardcoded" not in rules_of(repo.propose({}))


def test_an_edit_follows_a_chart_that_the_base_branch_has_moved(repo):
    repo.commit({VALUES: f"{FILLER}nodeSelector: {{}}\n"})
    repo.git("branch", "change")
    repo.git("mv", "charts/app", "charts/web")
    tip = repo.commit({})
    repo.git("checkout", "-q", "change")
    repo.commit({VALUES: f"{FILLER}nodeSelector: {{example.com/pool: a}}\n"})
    (finding,) = review(repo.path, tip, "change", Options(offline=True)).findings
    assert (finding.rule, finding.source, finding.location) == ("home-only", "charts/web", (VALUES, 9))


def test_uncommitted_edits_are_merged_too(tmp_path):
    repo = estate(tmp_path, [node("a", {"disk": "ssd"})], [workload("web")])
    meanwhile(repo, {"apps/db.yaml": yaml.safe_dump(workload("db", nodeSelector={"disk": "ssd"}))})
    repo.write({"home.yaml": (repo.path / "home.yaml").read_text().replace("ssd", "nvme")})
    (finding,) = review(repo.path, "main", None, Options(offline=True)).findings
    assert (finding.workload, line_at_head(repo, finding.location)) == ("Deployment/db", "disk: nvme")


@pytest.mark.parametrize(
    ("path", "matters"),
    [
        ("charts/app/templates/new.yaml", True),
        ("charts/app/values-staging.yaml", True),
        ("clusters/staging.yaml", True),
        (".placement.yaml", True),
        ("charts/other/values.yaml", False),
        ("README.md", False),
    ],
)
def test_a_review_is_outdated_only_by_what_it_rests_on(repo, path, matters):
    repo.commit(TWO)
    assert is_outdated(repo.propose({VALUES: "nodeSelector: {disk: ssd}\n"}).inputs, [path]) is matters


def test_a_review_of_an_inventory_rests_on_every_source(tmp_path):
    repo = estate(tmp_path, [node("a", {"disk": "ssd"})], [workload("web")])
    inputs = repo.propose({"home.yaml": (repo.path / "home.yaml").read_text().replace("ssd", "nvme")}).inputs
    assert (is_outdated(inputs, ["new/app.yaml"]), is_outdated(inputs, ["README.md"])) == (True, False)


def test_the_affected_line_is_that_of_the_branch(tmp_path):
    repo = Repo(tmp_path, WATCHED)
    repo.git("checkout", "-q", "-b", "change")
    repo.commit(LOST)
    repo.git("checkout", "-q", "main")
    (before,) = review(repo.path, "main", "change").findings
    repo.commit({"apps/zigbee.yaml": "# One line more.\n" + WATCHED["apps/zigbee.yaml"]})
    (after,) = review(repo.path, "main", "change").findings
    assert "The affected line is `apps/zigbee.yaml:18`" in before.message
    assert (after.affected, after.message) == (before.affected, before.message)
