"""Every case gives the findings that it names, the JSON that is recorded for it, and no more Helm runs than recorded.

`pytest tests/test_cases.py --snapshot-update` records them anew.
"""

import json

import pytest

from bot.support import process
from tests.support import cases
from tests.support.repos import CASES

# Those that turn on what differs between Helm 3 and 4 (nulls, subcharts, schemas, error texts), and one of each source.
ALSO_ON_HELM_3 = """
    incident-introduced incident-fixed constant-gets-a-patch subchart-default schema-requires-the-map null-clears
    empty-map-does-not-clear breaks-only-when-set values-inside-with global-default behind-a-subchart-condition
    behind-a-switch-with-a-required-value parent-adds-a-key-to-a-subchart-default nested-local-dependencies
    future-kubernetes-only broken-at-head output-not-yaml-line secret-in-an-error link-out-of-the-repository
    failure-for-want-of-a-dependency flux-release-of-a-local-chart argo-application
""".split()
# Those whose files would read what lies outside the repository. A templated helmfile runs nowhere else.
ALSO_IN_THE_SANDBOX = ["helmfile-reads-no-other-file", "link-out-of-the-repository"]
HELMFILE_FINDS_NO_FILE = (
    "helmfile cannot build it without network, shell or secrets: `in helmfile.yaml.gotmpl: error during "
    'helmfile.yaml.gotmpl.part.0 parsing: template: stringTemplate:6:16: executing "stringTemplate" at '
    '<readFile "note">: error calling readFile: open note: no such file or directory`'
)


def recordable(answer):
    """The exit code and the JSON, without the commits, whose ids depend on the time."""
    report = json.loads(answer.stdout or "{}")
    return {"exit": answer.code, **{key: value for key, value in report.items() if key not in ("base", "head")}}


def recording(name):
    return CASES / "recorded" / f"{name}.json"


@pytest.mark.parametrize("name", cases.ALL)
def test_case_gives_its_findings_within_its_helm_runs(name, helm_runs, jail, tmp_path, request):
    jail(False)  # A recording holds on every machine, and some kernels refuse the sandbox.
    repo = cases.build(cases.ALL[name], tmp_path)
    answer = cases.check(repo, "--no-cache")
    runs = len(helm_runs)

    cases.assert_holds(cases.ALL[name]["expect"], answer, repo)
    if request.config.option.update_snapshots:
        recording(name).write_text(json.dumps({"helm_runs": runs, **recordable(answer)}, indent=1) + "\n")
    recorded = json.loads(recording(name).read_text())
    assert runs <= recorded.pop("helm_runs")
    assert recordable(answer) == recorded


@pytest.mark.slow
@pytest.mark.parametrize("name", cases.ALL)
def test_case_gives_the_same_with_a_cache_that_its_base_has_warmed(name, jail, tmp_path):
    """All cases share one cache, so a key that leaves an input out serves another case's render too."""
    jail(False)
    repo = cases.build(cases.ALL[name], tmp_path)
    cases.run_cli("audit", "--repo", repo.path, "--head=main", "--format=json", "--offline")
    recorded = json.loads(recording(name).read_text())
    del recorded["helm_runs"]
    assert recordable(cases.check(repo)) == recorded


@pytest.mark.parametrize("name", ALSO_ON_HELM_3)
def test_case_gives_its_findings_on_helm_3(name, helm_3, tmp_path):
    repo = cases.build(cases.ALL[name], tmp_path)
    cases.assert_holds(cases.ALL[name]["expect"], cases.check(repo, "--no-cache"), repo)


@pytest.mark.parametrize("name", ALSO_IN_THE_SANDBOX)
def test_case_gives_its_findings_in_the_sandbox(name, helm_runs, jail, tmp_path):
    """The answer is the recorded one, except that helmfile is run and says why it fails."""
    jail(True)
    repo = cases.build(cases.ALL[name], tmp_path)
    answer = cases.check(repo, "--no-cache")
    recorded = json.loads(recording(name).read_text())
    for skipped in recorded["skipped"]:
        if process.bubblewrap() and "only in the sandbox" in skipped["reason"]:
            skipped["reason"] = HELMFILE_FINDS_NO_FILE

    assert len(helm_runs) <= recorded.pop("helm_runs")
    cases.assert_holds(cases.ALL[name]["expect"], answer, repo)
    assert recordable(answer) == recorded


def test_every_recording_has_its_case():
    assert {file.stem for file in (CASES / "recorded").iterdir()} == set(cases.ALL)


def test_helm_runs_are_counted(repo, helm_runs):
    repo.propose({"charts/app/values.yaml": "nodeSelector: {}\nimage: web:2\n"})
    assert len(helm_runs) >= 2
