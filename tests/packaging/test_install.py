"""The package, installed outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.browser import form_at, github_setup


def install(directory, release, requirement, variables):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory], check=True)
    pip = [sys.executable, "-m", "pip", "--python", directory / "bin" / "python", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "-c", release / "constraints.txt", requirement], check=True, env=os.environ | variables)
    return directory / "bin" / "placement-bot"


@pytest.fixture(scope="module")
def from_wheel(release, tmp_path_factory):
    """Built from what the Dockerfile copies and no more, so that this shows the image has all it needs."""
    context = tmp_path_factory.mktemp("context")
    allowed = re.findall(r"(?m)^!(.*)", (release / ".dockerignore").read_text())
    for line in re.findall(r"(?m)^COPY ([^-].*) \S+$", (release / "Dockerfile").read_text()):
        for name in line.split():
            assert name in allowed
            (shutil.copytree if (release / name).is_dir() else shutil.copy)(release / name, context / name)
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "."],
        cwd=context,
        check=True,
    )
    return install(tmp_path_factory.mktemp("venv"), release, next(context.glob("*.whl")), {})


@pytest.fixture(scope="module")
def from_git(release, tmp_path_factory, without_dependencies):
    return install(tmp_path_factory.mktemp("venv"), release, f"git+{release.as_uri()}", without_dependencies)


@pytest.mark.parametrize("installed", ["from_wheel", "from_git"])
def test_check_runs_with_no_helm_on_path(installed, request, repo, bare_machine, private_default, without_dependencies):
    bare_machine |= without_dependencies if installed == "from_git" else {}
    repo.write(private_default)
    command = [request.getfixturevalue(installed), "check", "--format", "markdown"]
    done = subprocess.run(command, cwd=repo.path, env=bare_machine, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Installing kubernetes-helm" in done.stderr
    assert "`home-only`" in done.stdout


def test_setup_github_finds_the_manifest_in_a_wheel(from_wheel, github, tmp_path):
    with github_setup([from_wheel], github, tmp_path) as (_, url):
        assert github.manifest.items() <= json.loads(form_at(url)[1]).items()


def test_the_pre_commit_hook_stops_a_commit_with_an_error(
    release, repo, tmp_path, private_default, without_dependencies
):
    revision = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=release, text=True).strip()
    hooks = {"repos": [{"repo": str(release), "rev": revision, "hooks": [{"id": "placement"}]}]}
    repo.commit({".pre-commit-config.yaml": json.dumps(hooks), ".placement.yaml": "fail_on: warning\n"})
    env = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "hooks"), "PIP_CONSTRAINT": str(release / "constraints.txt")}
    env |= without_dependencies

    def run(files):
        repo.write(files)
        repo.git("add", "-A")
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)

    passed, stopped = run({"README.md": "Charts\n"}), run(private_default)
    assert (passed.returncode, stopped.returncode) == (0, 1), passed.stdout + stopped.stdout
    assert "charts/app/values.yaml:2: warning: home-only" in stopped.stdout
