"""`check --rendered`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bot.support import tools
from tests.support.cases import run_cli
from tests.support.gitops import TWO, deployment, oci_release, pinned
from tests.support.repos import START, Repo


@pytest.fixture
def check(tmp_path):
    repo = Repo(tmp_path / "repo", START | TWO)

    def run(files, before="before", after="after", form="json"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return run_cli(
            "check", "--repo", repo.path, f"--format={form}", "--rendered", tmp_path / before, tmp_path / after
        )

    return run


def findings(answer):
    return [
        (each["rule"], each["status"], each["clusters"], each["location"])
        for each in json.loads(answer.stdout)["findings"]
    ]


def test_two_files_are_judged_against_the_home_cluster(check):
    answer = check({"before": pinned("worker"), "after": pinned("nowhere")})
    line = pinned("nowhere").count("\n")
    assert (answer.code, findings(answer)) == (
        1,
        [("unschedulable", "new", ["homelab"], {"path": "after", "line": line})],
    )
    assert [each[1] for each in findings(check({}, "after", "before"))] == ["resolved"]
    assert [each[1] for each in findings(check({}, "after", "after"))] == ["existing"]
    assert all("nowhere" in check({}, form=each).stdout for each in ("text", "markdown", "sarif"))


def test_a_folder_that_is_named_after_a_cluster_is_that_clusters(check):
    files = {f"before/{name}/api.yaml": deployment() for name in ("homelab", "staging")}
    files |= {f"after/{name}/moved.yaml": pinned("worker") for name in ("homelab", "staging")}
    [(_, _, clusters, location)] = findings(check(files))
    assert (clusters, location["path"]) == (["staging"], "after/staging/moved.yaml")


def test_a_namesake_in_another_namespace_changes_nothing(check):
    first = deployment().replace("metadata:\n", "metadata:\n  namespace: a\n", 1)
    second = pinned("worker").replace("metadata:\n", "metadata:\n  namespace: b\n", 1)
    assert json.loads(check({"before": second, "after": first + second}).stdout)["changes"] == []


@pytest.mark.parametrize("text", ["", '{"web": {"spec": {}}}', oci_release()])
def test_an_output_without_what_would_run_is_not_checked(check, text):
    assert json.loads(check({"before": "", "after": text}).stdout)["outcome"] == "unchecked"


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({"after": ""}, "before: no such file"),
        ({"before/a.yaml": "kind: A\nb: [\n", "after/a.yaml": ""}, "before/a.yaml:2: not valid YAML"),
        ({"before/a.yaml": "", "after/a.txt": ""}, "after holds no .yaml"),
    ],
)
def test_a_bad_output_is_an_error_that_names_it(check, files, error):
    answer = check(files)
    assert answer.code == 2 and error in answer.stderr


def test_the_manuals_cue_commands_find_a_stranded_pod(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/ci.md").read_text()
    commands = re.search(r"```sh\n(git worktree[^`]*--rendered[^`]*)```", manual)[1]
    pod = 'objects: [{apiVersion: "v1", kind: "Pod", metadata: name: "a", spec: nodeSelector: disk: "%s"}]\n'
    origin = Repo(tmp_path / "origin", START | TWO | {"main.cue": pod % "ssd"})
    origin.git("clone", "-q", ".", tmp_path / "work")
    (tmp_path / "work/main.cue").write_text(pod % "tape")
    monkeypatch.setenv("PATH", f"{tools.install('cue', '0.16.1')}:{Path(sys.executable).parent}", prepend=":")
    done = subprocess.run(["bash", "-ec", commands], cwd=tmp_path / "work", capture_output=True, text=True)
    assert done.returncode == 1 and "`Pod/a` requires `disk=tape`" in done.stdout, done.stderr
    assert "Not checked" not in done.stdout
