"""A changed manifest is checked as far as it can be, also where what includes it cannot be built."""

import pytest

from tests.support.gitops import HOME, deployment, flux, kustomization, only, pinned, release
from tests.support.repos import START, Repo, rules_of

TOLERANT = deployment(tolerations=[{"operator": "Exists"}])
# The patch sets placement, so the objects cannot be told without it.
PATCHED = {"apps/pin.yaml": pinned("worker", "controller"), "apps/api.yaml": TOLERANT}


def changed(review):
    return [(each.workload, each.field, each.effect) for each in review.changes]


@pytest.mark.parametrize("patches", [{"patches": [{"path": "pin.yaml"}]}, {"patchesStrategicMerge": ["pin.yaml"]}])
def test_a_missing_remote_base_hides_only_what_it_could_affect(tmp_path, patches):
    listing = kustomization("https://git.invalid/org/repo?ref=v1.0.0", "api.yaml", **patches)
    repo = Repo(tmp_path, START | HOME | PATCHED | {"apps/kustomization.yaml": listing})
    review = repo.propose({"apps/api.yaml": deployment()})
    assert changed(review) == [("Deployment/api", "tolerations", "tightens")] and review.unchecked
    assert only(repo.propose({"apps/api.yaml": pinned("nowhere")})).source == "apps"


@pytest.fixture
def broken(tmp_path):
    listing = kustomization("api.yaml", patches=[{"path": "pin.yaml"}])
    return Repo(tmp_path, START | HOME | PATCHED | {"apps/kustomization.yaml": listing})


def test_under_a_broken_parent_the_change_shows_and_no_node_is_matched(broken):
    review = broken.propose({"apps/api.yaml": pinned("nowhere")})
    assert ("Deployment/api", "tolerations", "tightens") in changed(review)
    assert rules_of(review) == [] and review.unchecked


def test_under_a_broken_parent_an_invalid_field_is_found(broken):
    review = broken.propose({"apps/api.yaml": deployment(tolerations=[{"operator": "Exist"}])})
    assert only(review, "invalid-constraint").location.path == "apps/api.yaml"


def test_a_release_that_no_source_reaches_shows_the_change_to_its_values(tmp_path):
    files = {
        "root.yaml": flux("apps", "./gone"),
        "apps/app.yaml": release(values={"host": "${A}", "nodeSelector": {"a": "b"}}),
    }
    files["apps/kustomization.yaml"] = kustomization("app.yaml", patches=[{"path": "pin.yaml"}])
    repo = Repo(tmp_path, START | HOME | PATCHED | files)
    review = repo.propose(
        {"apps/app.yaml": release(values={"host": "${A}", "nodeSelector": {"a": "b", "disk": "ssd"}})}
    )
    assert changed(review) == [("HelmRelease/app", "nodeSelector", "tightens")] and rules_of(review) == []
