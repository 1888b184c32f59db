"""A bare manifest is judged, or named as not checked."""

import pytest

from tests.support.gitops import HOME, deployment, flux, kustomization, manifest, only, pinned, release
from tests.support.repos import rules_of

LISTED = {".placement.yaml": HOME[".placement.yaml"].replace("}", ", paths: [apps]}")}
NO_CHART = {f"charts/app/{name}": None for name in ("Chart.yaml", "values.yaml", "templates/web.yaml")}


@pytest.mark.parametrize(
    "tool",
    [
        {"other/kustomization.yaml": kustomization("a.yaml"), "other/a.yaml": deployment("a")},
        {"helmfile.yaml": "releases: []"},
        {"flux.yaml": flux("other", "./other"), "other/a.yaml": deployment("a")},
    ],
)
def test_the_first_tool_of_a_repository_hides_no_manifest(repo, tool):
    repo.commit(HOME | NO_CHART | {"k8s/old.yaml": pinned("gpu", "old"), "k8s/api.yaml": deployment()})
    review = repo.propose(tool | {"k8s/api.yaml": pinned("tape")})
    assert (only(review).workload, rules_of(review, "resolved")) == ("Deployment/api", [])


@pytest.mark.parametrize("name", ["docs", "attic", "test"])
def test_an_app_under_paths_may_have_any_name(repo, name):
    repo.commit(LISTED)
    review = repo.propose({f"apps/{name}/api.yaml": pinned("gpu"), f"apps/{name}/job.yaml.j2": pinned("gpu")})
    assert (only(review).source, [each.source for each in review.unchecked]) == (
        f"apps/{name}",
        [f"apps/{name}/job.yaml.j2"],
    )


@pytest.mark.parametrize(
    "beside", ["# kind: Node\n", manifest("v1", "Node", "nuc-1"), manifest("karpenter.sh/v1", "NodePool", "a")]
)
def test_a_workload_beside_a_node_is_judged(repo, beside):
    repo.commit(LISTED)
    assert only(repo.propose({"apps/api.yaml": beside + pinned("gpu")}))


def test_a_dump_of_a_cluster_is_no_manifest(repo):
    dump = (repo.path / "clusters/homelab.yaml").read_text() + pinned("gpu")
    repo.commit(LISTED)
    assert rules_of(repo.propose({"apps/dump.yaml": dump})) == []


def test_a_workload_in_the_file_of_a_root_is_judged(repo):
    repo.commit(HOME | {"by-hand/all.yaml": release() + deployment()})
    assert only(repo.propose({"by-hand/all.yaml": release() + pinned("gpu")})).workload == "Deployment/api"


@pytest.mark.parametrize("link", [{"apps/api.yaml": "../shared/api.yaml"}, {"apps/api": "../shared"}])
def test_a_link_under_paths_deploys_its_target(repo, link):
    repo.commit(LISTED | {"shared/api.yaml": pinned("gpu")})
    assert only(repo.propose({path: {"link": target} for path, target in link.items()}))
