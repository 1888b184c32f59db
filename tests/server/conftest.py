"""A running bot on each forge, shared by the tests that need not restart it."""

import contextlib
import secrets
from typing import NamedTuple

import pytest

from demo import incident
from tests.support.github import github_up
from tests.support.projects import GiteaProject, GitHubProject
from tests.support.running import bot_up, for_gitea, for_github


class Site(NamedTuple):
    forge: str
    bot: object
    project: object  # makes a repository with the given files

    def say(self, project, user, number, body):
        """Comment, and wait for the bot to deal with it. Returns its reactions and what it added."""
        known = {each["id"] for each in project.posted(number)}
        comment = project.say(user, number, body)
        self.bot.wait_for_job(f"{project.repo.key}:comment:{comment}:")
        added = [each["body"] for each in project.posted(number) if each["id"] not in known]
        return project.reactions(number, comment), "\n".join(added)


@pytest.fixture(scope="session", params=["gitea", "github"])
def site(request, tmp_path_factory):
    """The inventory `work` is granted to the repository granted/charts."""
    kept = tmp_path_factory.mktemp("inventories")
    (kept / "work.yaml").write_text(incident.inventory({"vault-1": {"employer.example/pool": "hush"}}))
    (kept / "index.yaml").write_text("work: {file: work.yaml, repositories: [granted/charts]}")
    settings = {"PLACEMENT_INVENTORIES": str(kept / "index.yaml")}
    with contextlib.ExitStack() as stack:
        if request.param == "gitea":
            gitea, account = request.getfixturevalue("gitea"), f"placement-{secrets.token_hex(3)}"
            bot = stack.enter_context(bot_up(for_gitea(gitea, account) | settings))

            def project(files, **more):
                return GiteaProject(gitea, files, account, bot.hook, bot.secret, **more)
        else:
            github = stack.enter_context(github_up())
            bot = stack.enter_context(bot_up(for_github(github) | settings))
            github.webhook_url, github.page_size = bot.hook, 3

            def project(files, private=True, **more):
                return GitHubProject(github, files, **more)

        yield Site(request.param, bot, project)
        errors = [each for each in bot.entries() if each["level"] == "error"]
        assert not errors, str(errors)


@pytest.fixture
def bot(github):
    """A bot of the test's own on the fake GitHub, not yet started."""
    with bot_up(for_github(github), start=False) as made:
        yield made
