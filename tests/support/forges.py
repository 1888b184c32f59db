"""Fixtures: one Gitea and one PostgreSQL for the whole run, and the fake GitHub."""

import pytest

from tests.support.gate import Gate
from tests.support.gitea import gitea_up
from tests.support.github import github_up
from tests.support.postgres import postgres_up
from tests.support.projects import ROLES


@pytest.fixture(scope="session", autouse=True)
def cached_bytecode():
    """The tests start the bot hundreds of times. Without this, some machines compile it anew each time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session")
def gitea():
    with gitea_up(users=ROLES) as server:
        yield server


@pytest.fixture
def github():
    """A fresh one for each test, since it starts in milliseconds."""
    with github_up() as fake:
        yield fake


@pytest.fixture(scope="session")
def new_database():
    with postgres_up() as make:
        yield make


@pytest.fixture
def postgres(new_database):
    """The URL of an empty database."""
    return new_database()


@pytest.fixture
def gate(tmp_path):
    made = Gate(tmp_path)
    yield made
    made.open()
