"""The action's own steps, run in bash as a runner would, against a real Gitea."""

import json
import os
import re
import subprocess
import sys

import yaml

from tests.support.projects import GiteaProject
from tests.support.repos import START


def run_action(release, directory, variables, token, inputs):
    """The result of the last step that ran."""
    action = yaml.safe_load((release / "action.yml").read_text())
    context = {"github.token": token}

    def evaluated(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], text)

    context |= {
        f"inputs.{name}": inputs.get(name, evaluated(each["default"])) for name, each in action["inputs"].items()
    }
    for step in action["runs"]["steps"]:
        assert "${{" not in step["run"], "an expression in a script would let an input become a command"
        env = os.environ | variables | {name: evaluated(value) for name, value in step["env"].items()}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(command, cwd=directory, env=env, capture_output=True, text=True)
        if done.returncode:
            break
    return done


def test_the_action_posts_the_review_and_fails_the_job(release, gitea, tmp_path, private_default, without_dependencies):
    project = GiteaProject(gitea, START, bot="writer")
    number = project.propose(private_default | {"venv.py": "raise SystemExit('code of the pull request ran')"})
    checkout, event = tmp_path / "check out", tmp_path / "event.json"
    branch = project.api("GET", f"/pulls/{number}")["head"]["ref"]
    subprocess.run(["git", "clone", "-q", "--depth=1", "--branch", branch, project.web_url, checkout], check=True)
    event.write_text(json.dumps({"pull_request": {"number": number}}))
    variables = {
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_REPOSITORY": project.name,
        "GITHUB_API_URL": f"{gitea.url}/api/v1",
        "GITHUB_ACTION_PATH": str(release),
        "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1",  # as in a container job
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "RUNNER_TEMP": str(tmp_path),
    }
    inputs = {"python": sys.executable, "fail-on": "warning"}

    done = run_action(release, checkout, variables | without_dependencies, gitea.tokens["writer"], inputs)

    assert done.returncode == 1 and "home-only" in done.stdout, done.stderr
    (comment,) = project.posted(number)
    assert "`home-only`" in comment["body"]
    assert project.statuses(project.head(number))[-1].state == "failure"
