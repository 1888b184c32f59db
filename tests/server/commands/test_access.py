import asyncio

import pytest

from bot.forges.github.app import GitHubApp
from bot.forges.http import new_session
from bot.forges.jobs import Job
from bot.server.commands.access import AccessLevel, access_level_of
from tests.support.projects import GitHubProject


@pytest.mark.parametrize(
    ("owners", "aliases", "role"),
    [
        ("\ufeffapprovers:\r\n  - READER\r\n", "", AccessLevel.MAINTAINER),
        ("filters: {'.*': {approvers: [reader]}}", "", AccessLevel.MAINTAINER),
        ("approvers: [leads]", "aliases: {leads: [reader]}", AccessLevel.MAINTAINER),
        ("approvers: [reader]", "aliases: {reader: [owner]}", AccessLevel.STRANGER),
        ("filters: {'docs/.*': {approvers: [reader]}}", "", AccessLevel.STRANGER),
        ("reviewers: [reader]\nemeritus_approvers: [reader]", "", AccessLevel.STRANGER),
        ("approvers: [reader", "", AccessLevel.STRANGER),
        ("reader", "", AccessLevel.STRANGER),
    ],
)
def test_only_an_approver_of_the_whole_repository_is_a_maintainer(github, owners, aliases, role):
    project = GitHubProject(github, {"OWNERS": owners, "OWNERS_ALIASES": aliases})
    number = project.propose({"a": ""})

    async def run():
        async with new_session() as session:
            forge = GitHubApp(session, github.credentials).open(project.repo)
            return await access_level_of(
                Job("comment", project.repo, "d", 0, login="reader"), forge, await forge.pull(number)
            )

    assert asyncio.run(run()) == (role, True)
