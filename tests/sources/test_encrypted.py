"""A file that git-crypt has encrypted fails no check, hides no other fault, and is named as not checked."""

import pytest

from tests.support.gitops import HOME, POOL, application, deployment, flux, kustomization, only, pinned, release
from tests.support.repos import rules_of

ENCRYPTED = b"\0GITCRYPT\0\xf3\x9a{{\x01kind: \xff"
OVERLAY = {"k/api.yaml": deployment()}
PATCH = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: api}\n"
JOB = 'job "a" {\n  group "a" {\n    task "a" {\n      driver = "docker"\n    }\n  }\n}\n'
HELMFILE = "releases: [{name: app, chart: ./charts/app, values: [secret.yaml]}]\n"
# Each file that gets encrypted, with its plain text and the files around it.
PLACES = {
    "charts/app/values.yaml": ("{}", {}),
    "charts/app/values-homelab.yaml": ("{}", {}),
    "charts/app/templates/secret.yaml": ("", {}),
    "charts/app/secret.yaml": ("{}", {"a.yaml": application(path="charts/app", helm={"valueFiles": ["secret.yaml"]})}),
    "k/secret.yaml": ("", OVERLAY | {"k/kustomization.yaml": kustomization("api.yaml", "secret.yaml")}),
    "k/patch.yaml": (
        PATCH,
        OVERLAY | {"k/kustomization.yaml": kustomization("api.yaml", patches=[{"path": "patch.yaml"}])},
    ),
    "k/kustomization.yaml": (kustomization("api.yaml"), OVERLAY),
    "flux/secret.yaml": ("", {"root.yaml": flux("apps", "./flux"), "flux/api.yaml": deployment()}),
    "argo/secret.yaml": ("", {"a.yaml": application(path="argo"), "argo/api.yaml": deployment()}),
    "secret.yaml": ("{}", {"helmfile.yaml": HELMFILE}),
    "env.yaml": ("{}", {"helmfile.yaml": "values: [env.yaml]\nreleases: []\n"}),
    "secret.hcl": ("", {"a.nomad": JOB, ".placement.yaml": "nomad: [{path: a.nomad, var_files: [secret.hcl]}]"}),
}


@pytest.mark.parametrize("path", PLACES)
def test_an_encrypted_file_is_not_checked(repo, path):
    plain, around = PLACES[path]
    repo.commit(HOME | around | {path: plain})
    review = repo.propose({path: ENCRYPTED})
    assert (review.outcome, rules_of(review)) == ("unchecked", [])
    assert any("git-crypt" in each.reason and path in each.source + each.reason for each in review.unchecked)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("charts/app/templates/secret.yaml", {"charts/app/values-homelab.yaml": f"nodeSelector: {{{POOL}: gpu}}"}),
        ("k/secret.yaml", {"k/api.yaml": pinned("gpu")}),
        ("k/patch.yaml", {"k/api.yaml": pinned("gpu")}),
        ("argo/secret.yaml", {"argo/api.yaml": pinned("gpu")}),
        ("secret.yaml", {"helmfile.yaml": HELMFILE.replace("]}", ", {nodeSelector: {disk: tape}}]}")}),
    ],
)
def test_the_rest_of_its_source_is_still_judged(repo, path, change):
    repo.commit(HOME | PLACES[path][1] | {path: ENCRYPTED})
    assert only(repo.propose(change))


def test_what_a_generator_takes_from_an_encrypted_file_is_unknown(repo):
    generators = [{"name": "vars", "envs": ["vars.env"]}, {"name": "values", "files": ["values.yaml"]}]
    post_build = {"substitute": {"A": "b"}, "substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    files = kustomization("all.yaml", configMapGenerator=generators, generatorOptions={"disableNameSuffixHash": True})
    objects = pinned("${POOL}") + release(valuesFrom=[{"kind": "ConfigMap", "name": "values"}])
    repo.commit(HOME)
    review = repo.propose(
        {"root.yaml": flux("apps", "./k", postBuild=post_build), "k/kustomization.yaml": files, "k/all.yaml": objects}
        | {"k/vars.env": ENCRYPTED, "k/values.yaml": ENCRYPTED}
    )
    assert (review.outcome, rules_of(review)) == ("unchecked", [])
    assert not [each for each in review.skipped if "does not render" in each.reason]


def test_a_selector_that_sops_encrypted_in_a_charts_values_is_unknown(repo):
    repo.commit(HOME)
    review = repo.propose(
        {"charts/app/values-homelab.yaml": "nodeSelector:\n  disk: ENC[AES256_GCM,data:YQ==,type:str]\n"}
    )
    assert (review.outcome, rules_of(review)) == ("unchecked", [])
