"""Commands that were written while the bot was down."""

import secrets
import time

import pytest

from demo.incident import BASE, CONSTANT
from tests.support.projects import GiteaProject, GitHubProject
from tests.support.running import bot_up, for_gitea, for_github


@pytest.mark.parametrize("forge", ["gitea", "github"])
def test_a_missed_command_is_obeyed_only_if_it_is_unedited_and_the_right_is_proven(forge, request):
    server, account = request.getfixturevalue(forge), f"placement-{secrets.token_hex(3)}"
    settings = for_gitea(server, account) if forge == "gitea" else for_github(server)
    files = BASE | {"OWNERS": "approvers: [reader]\n"}
    project = GiteaProject(server, files, account) if forge == "gitea" else GitHubProject(server, files)
    number = project.propose(CONSTANT, fork=True)
    said = {user: project.say(user, number, "/placement audit") for user in ("reader", "writer", "owner")}
    said["author"] = project.say("outsider", number, "/placement help")
    if forge == "gitea":
        time.sleep(1)  # its clock counts seconds
        project.api("PATCH", f"/issues/comments/{said['owner']}", {"body": "/placement audit\nEdited"}, "writer")
    else:
        project.remote.pulls[number].comments[2]["updated_at"] = "2099-01-01T00:00:00Z"

    with bot_up(settings) as bot:
        for job in (":pull:", *(f"comment:{each}:" for each in said.values())):
            bot.wait_for_job(job)
        bodies = [each["body"] for each in project.posted(number)]
    replies = {user: next(each for each in bodies if f"placement-reply {said[user]} " in each) for user in said}
    assert "### Audit" in replies["reader"]
    assert "/placement recheck" in replies["author"]
    assert "has been edited" in replies["owner"] and "Audit" not in replies["owner"]
    # Gitea's API does not say who may write.
    assert ("please repeat" if forge == "gitea" else "### Audit") in replies["writer"]
    assert len(bodies) == 5
