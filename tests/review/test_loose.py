"""A changed manifest is checked as far as it can be, also where what includes it cannot be built."""

import pytest

from tests.support.gitops import HOME, deployment, flux, kustomization, only, pin_patch, pinned, release
from tests.support.repos import START, Repo, rules_of

TOLERANT = deployment(tolerations=[{"operator": "Exists"}])
# The patch sets placement, so the objects cannot be told without it.
PATCHED = {"apps/pin.yaml": pinned("worker", "controller"), "apps/api.yaml": TOLERANT}
REPLICAS = [{"name": "controller", "count": 2}]
COPY = {"source": {"kind": "Service"}, "targets": [{"select": {"kind": "Ingress"}}]}


def changed(review):
    return [(each.workload, each.field, each.effect) for each in review.changes]


@pytest.mark.parametrize("patches", [{"patches": [{"path": "pin.yaml"}]}, {"patchesStrategicMerge": ["pin.yaml"]}])
def test_a_missing_remote_base_hides_only_what_it_could_affect(tmp_path, patches):
    listing = kustomization("https://git.invalid/org/repo?ref=v1.0.0", "api.yaml", replicas=REPLICAS, **patches)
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


def test_a_folder_that_cannot_do_without_its_remote_base_hides_no_other(tmp_path):
    files = {
        "all/kustomization.yaml": kustomization("remote", "sync.yaml", patches=[pin_patch("worker", name="none")]),
        "all/remote/kustomization.yaml": kustomization("https://git.invalid/a/b", replacements=[COPY]),
        "all/sync.yaml": flux("apps", "./apps"),
        "apps/api.yaml": deployment(),
    }
    review = Repo(tmp_path, START | HOME | files).propose({"apps/api.yaml": pinned("nowhere")})
    assert only(review).source == "Kustomization/flux-system/apps"


def test_a_key_that_is_given_twice_is_named(tmp_path):
    repo = Repo(tmp_path, START | {"apps/kustomization.yaml": kustomization("api.yaml"), "apps/api.yaml": deployment()})
    review = repo.propose({"apps/api.yaml": deployment() + "spec: {}\n"})
    assert '"spec" already defined' in only(review, "render-failed").message
