import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.repos import Repo

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """A git repository with the project's files as they are now, committed or not."""
    listing = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard", ":!tests"], cwd=ROOT, text=True)
    files = {name: (ROOT / name).read_bytes() for name in listing.split("\0") if (ROOT / name).is_file()}
    return Repo(tmp_path_factory.mktemp("release"), files).path


@pytest.fixture(scope="session")
def without_dependencies():
    """Variables with which pip installs the bot alone, and the bot finds its dependencies in the tests' environment.

    One test installs them for real, from the wheel.
    """
    flags = {"PIP_NO_DEPS": "1", "PIP_IGNORE_INSTALLED": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # pip reads 0 as "skip"
    return flags | {"PYTHONPATH": sysconfig.get_path("purelib")}


@pytest.fixture
def bare_machine(tmp_path):
    """The environment of a machine with git, no Helm, and empty caches."""
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PLACEMENT_", "PYTHON"))}
    return inherited | {"PATH": str(programs), "XDG_CACHE_HOME": str(tmp_path / "cache")}


@pytest.fixture
def private_default():
    """A change that gets a `home-only` warning."""
    return {"charts/app/values.yaml": "nodeSelector:\n  node.example.com/pool: worker\n"}
