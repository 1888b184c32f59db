"""The action under `act`, a real runner, in host mode against a real Gitea. Only GitHub's cache is faked."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from bot.support import tools
from tests.support.gitops import HOME, POOL, kustomization, oci_release, pinned
from tests.support.projects import GiteaProject
from tests.support.repos import START

# As with actions/cache, the newest entry whose key has the prefix is restored. As on Gitea, all branches share them.
RESTORE = """
found=$(ls -t "$STORE" | grep -m1 "^$PREFIX") || exit 0
tar -xf "$STORE/$found" -C "$HOME"
echo "key=$found" >> "$GITHUB_OUTPUT"
"""
SAVE = 'tar --posix -cf "$STORE/$KEY" -C "$HOME" "${FOLDER#"~/"}"'


def cache_action(script):
    env = {"FOLDER": "${{ inputs.path }}", "KEY": "${{ inputs.key }}", "PREFIX": "${{ inputs.restore-keys }}"}
    return {
        "inputs": {name: {"default": ""} for name in ("path", "key", "restore-keys")},
        "outputs": {"cache-matched-key": {"value": "${{ steps.it.outputs.key }}"}},
        "runs": {"using": "composite", "steps": [{"id": "it", "shell": "bash", "env": env, "run": script}]},
    }


class Runner:
    """Runs jobs of one project, each with an empty home."""

    def __init__(self, project, release, directory, variables):
        self.project, self.release, self.directory, self.variables = project, release, directory, variables
        self.store, self.home = directory / "store", directory / "home"
        self.store.mkdir()
        for name, script in (("restore", RESTORE), ("save", SAVE)):
            (directory / "cache" / name).mkdir(parents=True)
            (directory / "cache" / name / "action.yml").write_text(yaml.safe_dump(cache_action(script)))
        self.cache_flags = ["--no-cache-server", f"--local-repository=actions/cache@v4={directory / 'cache'}"]

    def run(self, event, payload, branch="main", **inputs):
        gitea, directory, checkout = self.project.gitea, self.directory, self.directory / "check out"
        for folder in (checkout, self.home):
            shutil.rmtree(folder, ignore_errors=True)
        self.home.mkdir(exist_ok=True)
        subprocess.run(["git", "clone", "-q", "--depth=1", "-b", branch, self.project.web_url, checkout], check=True)
        step = {"uses": "team/placement-bot@v1", "with": {"python": sys.executable, "path": str(checkout), **inputs}}
        intrude = {"run": "echo \"raise SystemExit('code of the pull request ran')\" | tee venv.py hashlib.py bot.py"}
        workflow = {"on": event, "jobs": {"review": {"runs-on": "host", "steps": [intrude, step]}}}
        (directory / "workflow.yaml").write_text(yaml.safe_dump(workflow))
        (directory / "event.json").write_text(json.dumps({"repository": {"default_branch": "main"}, **payload}))
        variables = {
            "GITHUB_REPOSITORY": self.project.name,
            "GITHUB_API_URL": f"{gitea.url}/api/v1",
            "GITHUB_SERVER_URL": gitea.url,
            "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1",  # as in a container job
            "STORE": self.store,
        }
        command = [
            *(tools.install("act", "0.2.87") / "act", event, "--platform=host=-self-hosted", "--action-offline-mode"),
            *("--workflows", directory / "workflow.yaml", "--eventpath", directory / "event.json"),
            *(f"--local-repository=team/placement-bot@v1={self.release}", *self.cache_flags),
            *(f"--secret=GITHUB_TOKEN={gitea.tokens['writer']}", "--container-daemon-socket=-"),
            *(f"--env={name}={value}" for name, value in variables.items()),
        ]
        alone = {"ACT_DISABLE_VERSION_CHECK": "1", "DOCKER_HOST": f"unix://{directory}/none", "HOME": str(self.home)}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        env = inherited | self.variables | alone | {"GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    def kept(self):
        """The saved entries, and the files of the data folder in the runner's home."""
        data = (self.home / ".cache/placement-bot-action/data").rglob("*")
        return sorted(os.listdir(self.store)), sorted(each for each in data if each.is_file())


@pytest.fixture
def runner(release, gitea, tmp_path, without_dependencies):
    project = GiteaProject(gitea, START | HOME | {"apps/remote.yaml": oci_release(name="remote")}, bot="writer")
    programs = {f"PLACEMENT_{name.upper()}": str(tools.find(name)) for name in tools.PINNED}
    return Runner(project, release, tmp_path, without_dependencies | programs)


def test_a_schedule_saves_the_caches_and_a_pull_request_only_reads_them(runner):
    project = runner.project
    project.commit("main", {"api/api.yaml": pinned("nowhere"), "api/kustomization.yaml": kustomization("api.yaml")})
    _, log = runner.run("schedule", {}, offline="true")
    assert "this run is offline" in log, log
    [issue] = project.api("GET", "/issues?type=issues")
    assert "pool=nowhere" in issue["body"]
    saved, files = before = runner.kept()
    assert [name.split("-")[2] for name in saved] == ["data", "programs"] and files

    number = project.propose({"charts/app/values.yaml": f"nodeSelector:\n  {POOL}: worker\n"})
    payload = {"number": number, "pull_request": {"number": number}}
    runner.variables["PIP_REQUIRE_HASHES"] = "1"  # so that a second installation would fail
    code, log = runner.run("pull_request", payload, project.branch(number), offline="true", **{"fail-on": "warning"})

    assert code == 1 and "home-only" in log, log
    (comment,) = project.posted(number)
    assert "`home-only`" in comment["body"]
    assert project.statuses(project.head(number))[-1].state == "failure"
    assert runner.kept() == before


def test_no_script_holds_an_expression(release):
    """One would let an input become a command."""
    steps = yaml.safe_load((release / "action.yml").read_text())["runs"]["steps"]
    assert not [step for step in steps if "${{" in step.get("run", "")]
