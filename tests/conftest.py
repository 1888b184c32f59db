import os
import subprocess

import pytest
from hypothesis import settings

from bot.support import process, tools
from tests.support.repos import Repo

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")

HELM_VERSIONS = {"helm3": "3.19.0", "helm4": "4.2.0"}
SERVERS = {"gitea", "github", "new_database", "browser"}  # their fixtures
SLOW_FILES = ("tests/server/", "tests/publish/test_ci", "tests/packaging/test_install", "tests/packaging/test_action")


def pytest_collection_modifyitems(items):
    """A test is slow if it needs a server or a browser, installs the bot, or says so itself."""
    for item in items:
        if SERVERS & set(item.fixturenames) or item.nodeid.startswith((*SLOW_FILES, "tests/test_demo")):
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def pinned_environment(tmp_path_factory):
    """Every test gets the pinned Helm 4, Kustomize and Nomad, and none of the developer's own settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PLACEMENT_")]:
            patch.delenv(name)
        for program, package in (tools.PINNED | {"nomad": tools.ON_DEMAND["nomad"]}).items():
            patch.setenv(f"PLACEMENT_{program.upper()}", str(tools.install(*package) / program))
        patch.setenv("PLACEMENT_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


def _use_helm(monkeypatch, name):
    helm = tools.install("kubernetes-helm", HELM_VERSIONS[name]) / "helm"
    monkeypatch.setenv("PLACEMENT_HELM", str(helm))
    return helm


@pytest.fixture(params=HELM_VERSIONS)
def each_helm(request, monkeypatch):
    """Run the test with Helm 3 and with Helm 4."""
    return _use_helm(monkeypatch, request.param)


@pytest.fixture
def helm_3(monkeypatch):
    return _use_helm(monkeypatch, "helm3")


@pytest.fixture
def jail(monkeypatch):
    """Chooses whether bubblewrap is used, whatever the machine has on its PATH."""

    def choose(wanted):
        # On the PATH either way, so that only the setting can turn it off.
        monkeypatch.setenv("PATH", str(tools.install("bubblewrap", "0.11.1")), prepend=":")
        monkeypatch.setenv("PLACEMENT_SANDBOX", "on" if wanted else "off")
        process.bubblewrap.cache_clear()

    yield choose
    process.bubblewrap.cache_clear()


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def helm_runs(monkeypatch):
    """The command line of each `helm template` that is started."""
    started, start = [], subprocess.Popen.__init__

    def counting(process, command, *arguments, **options):
        if any(str(word).endswith("/helm") for word in command) and "template" in command:
            started.append(command)
        start(process, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", counting)
    return started
