"""A signed delivery that the forge did not send gains nothing."""

import re
import secrets
import time

import pytest

from bot.cli import main
from bot.forges.forgejo.webhook import secret_for
from demo.incident import BASE, CONSTANT
from tests.support.github import github_up
from tests.support.projects import GiteaProject, GitHubProject, verdict
from tests.support.running import bot_up, for_gitea, for_github

CONFIG = ".placement.yaml"


@pytest.fixture(scope="module", params=["gitea", "github"])
def unhooked(request):
    """A bot that hears only what a test delivers, and a function that makes a repository."""
    if request.param == "gitea":
        gitea, account = request.getfixturevalue("gitea"), f"placement-{secrets.token_hex(3)}"
        with bot_up(for_gitea(gitea, account)) as bot:
            yield bot, lambda files: GiteaProject(gitea, files, account)
    else:
        with github_up() as github, bot_up(for_github(github)) as bot:
            yield bot, lambda files: GitHubProject(github, files)


on_gitea = pytest.mark.parametrize("unhooked", ["gitea"], indirect=True)
on_github = pytest.mark.parametrize("unhooked", ["github"], indirect=True)


def deliver(bot, project, event, payload, secret=None, **repository):
    """Deliver an event, and wait for its job if it gets one. Returns the status of the answer."""
    fields = {"id": project.repo.id, "full_name": project.name, "permissions": {"push": True}} | repository
    payload, delivery = payload | {"repository": fields, "installation": {"id": 7}}, secrets.token_hex(8)
    status = bot.deliver(event, payload, delivery, project.repo.forge == "forgejo", secret)
    if status == 202:
        bot.wait_for_delivery(delivery)
    return status


def commented(number, comment, login, body):
    fields = {"id": comment, "body": body, "user": {"login": login}}
    return {"action": "created", "issue": {"number": number, "pull_request": {"url": ""}}, "comment": fields}


def pushed(branch, before, after):
    return {"ref": f"refs/heads/{branch}", "before": before, "after": after}


def failing(bot, project):
    """A reviewed pull request that fails, and the command that would pass it."""
    number = project.propose(CONSTANT)
    deliver(bot, project, "pull_request", {"action": "opened", "pull_request": {"number": number}})
    ids = re.findall(r"id `(\w{6})`", project.posted(number)[0]["body"])
    return number, f"/placement ack {' '.join(ids)} fine"


def state(project, number):
    return verdict(project, project.head(number)).state


def test_a_command_counts_only_with_the_author_text_place_and_right_that_the_forge_has(unhooked):
    bot, new_project = unhooked
    project = new_project(BASE)
    (number, ack), (other, _) = failing(bot, project), failing(bot, project)
    true = project.say("owner", number, ack)
    made_up = {
        "no such comment": (number, true + 10_000, "owner", ack),
        "another text": (number, project.say("owner", number, "Looks wrong to me"), "owner", ack),
        "another command": (number, project.say("owner", number, "/placement help"), "owner", ack),
        "another author": (number, project.say("outsider", number, ack), "owner", ack),
        "another pull request": (other, true, "owner", ack),
        "a stranger's right": (number, project.say("outsider", number, ack), "outsider", ack),
        "a reader's right": (number, project.say("reader", number, ack), "reader", ack),
    }
    for case, claims in made_up.items():
        assert deliver(bot, project, "issue_comment", commented(*claims)) == 202
        assert (state(project, number), state(project, other)) == ("failure", "failure"), case

    # One of them named this comment's id, and must not have used it up.
    deliver(bot, project, "issue_comment", commented(number, true, "owner", ack))
    assert state(project, number) == "success"


def test_an_edited_comment_is_not_its_authors_word(unhooked):
    bot, new_project = unhooked
    project = new_project(BASE)
    number, ack = failing(bot, project)
    comment = project.say("owner", number, "Looks wrong to me")
    if project.repo.forge == "forgejo":
        time.sleep(1)  # its clock counts seconds
        project.api("PATCH", f"/issues/comments/{comment}", {"body": ack}, "writer")
    else:
        project.remote.pulls[number].comments[-1] |= {"body": ack, "updated_at": "2099-01-01T00:00:00Z"}
    deliver(bot, project, "issue_comment", commented(number, comment, "owner", ack))
    assert state(project, number) == "failure"
    assert "has been edited" in project.posted(number)[-1]["body"]


def test_a_replayed_ack_does_not_undo_a_later_unack(unhooked):
    bot, new_project = unhooked
    project = new_project(BASE)
    number, ack = failing(bot, project)
    unack = ack.replace("ack", "unack")
    said = [(project.say("owner", number, each), "owner", each) for each in (ack, unack)]
    for each in said:
        deliver(bot, project, "issue_comment", commented(number, *each))
    for reply in project.posted(number)[1:]:
        project.delete_comment(number, reply["id"])
    # The very same delivery is dropped as a duplicate. This one differs, and so becomes a job.
    deliver(bot, project, "issue_comment", commented(number, said[0][0], "owner", f"{ack} again"))
    assert (state(project, number), len(project.posted(number))) == ("failure", 1)


@on_github
def test_a_comment_that_is_older_than_the_bots_memory_is_not_obeyed(unhooked):
    bot, new_project = unhooked
    project = new_project(BASE)
    number, ack = failing(bot, project)
    comment = project.say("owner", number, ack)
    project.remote.pulls[number].comments[-1] |= dict.fromkeys(("created_at", "updated_at"), "2020-01-01T00:00:00Z")
    deliver(bot, project, "issue_comment", commented(number, comment, "owner", ack))
    assert state(project, number) == "failure"


@on_gitea
def test_a_command_in_a_thread_is_found_under_its_review(unhooked):
    bot, new_project = unhooked
    project = new_project(BASE)
    number, ack = failing(bot, project)
    ((path, line, _),) = project.inline(number)
    fields = {"event": "COMMENT", "body": "See", "comments": [{"path": path, "new_position": line, "body": ack}]}
    review = project.api("POST", f"/pulls/{number}/reviews", fields, "writer")["id"]
    (comment,) = project.api("GET", f"/pulls/{number}/reviews/{review}/comments")
    deliver(bot, project, "issue_comment", commented(number, comment["id"], "writer", ack))
    assert state(project, number) == "success"


@on_gitea
def test_a_webhooks_secret_counts_for_its_own_repository_or_organisation_alone(unhooked):
    bot, new_project = unhooked
    own, other = new_project(BASE), new_project(BASE)
    number, owner = other.propose(CONSTANT), {"id": own.api("GET", "")["owner"]["id"]}
    opened = {"action": "opened", "pull_request": {"number": number}}
    of_repository = secret_for(bot.secret, "repository", own.repo.id)
    of_organisation = secret_for(bot.secret, "organisation", owner["id"])
    assert deliver(bot, other, "pull_request", opened, of_repository, owner=owner) == 401
    assert deliver(bot, other, "pull_request", opened, of_organisation, owner=other.api("GET", "")["owner"]) == 401
    deliver(bot, other, "pull_request", opened, of_repository, id=own.repo.id)
    deliver(bot, other, "pull_request", opened, of_organisation, owner=owner)
    deliver(bot, other, "pull_request", opened, of_organisation, owner=owner, id=own.repo.id)
    assert other.statuses(other.head(number)) == []


@on_gitea
@pytest.mark.parametrize("target", ["repository", "organisation"])
def test_the_webhook_that_setup_adds_brings_reviews_and_a_team_writers_commands(
    unhooked, target, monkeypatch, tmp_path
):
    bot, new_project = unhooked
    project = new_project(BASE)
    for name in ("PLACEMENT_FORGEJO_URL", "PLACEMENT_FORGEJO_TOKEN", "PLACEMENT_WEBHOOK_SECRET"):
        monkeypatch.setenv(name, bot.env[name])
    scope, name = (
        ("repository", project.name) if target == "repository" else ("organization", project.name.split("/")[0])
    )
    monkeypatch.setenv("PLACEMENT_FORGEJO_ADMIN_TOKEN", project.gitea.new_token("owner", [f"write:{scope}"]))
    assert main(["setup", "forgejo", "--url", bot.url, "--env-file", str(tmp_path / "env"), name]) == 0
    number = project.propose(CONSTANT)
    assert state(project, number) == "failure"
    ids = re.findall(r"id `(\w{6})`", project.posted(number)[0]["body"])
    bot.wait_for_job(f"comment:{project.say('writer', number, '/placement ack ' + ' '.join(ids) + ' fine')}:")
    assert state(project, number) == "success"


def test_a_made_up_push_turns_no_commit_green(unhooked):
    bot, new_project = unhooked
    project = new_project(BASE | {CONFIG: BASE[CONFIG] + "push: [main]\n"})
    start = project.commit("main", {"README.md": "Start.\n"})
    lenient = project.commit("aside", {CONFIG: "push: [main]\nfail_on: never\n"}, start="main")
    faulty = project.commit("main", CONSTANT)
    after = project.commit("main", {"README.md": "Harmless, compared with the commit before.\n"})

    deliver(bot, project, "push", pushed("main", start, lenient))
    assert project.statuses(lenient) == []
    for before in (faulty, after, lenient):
        deliver(bot, project, "push", pushed("main", before, faulty))
    assert [each.state for each in project.statuses(faulty)] == ["failure"] * 3
    for before in (start, faulty, after, "0" * 40):
        deliver(bot, project, "push", pushed("main", before, after))
    assert [each.state for each in project.statuses(after)] == ["failure"] * 4


@on_github
def test_a_merge_queues_commit_is_reviewed_only_as_its_branch_says(unhooked):
    bot, new_project = unhooked
    project = new_project(BASE | {CONFIG: BASE[CONFIG] + "push: ['**']\n"})
    base = project.remote.commit("main")
    branch = f"gh-readonly-queue/main/pr-1-{base}"
    faulty = project.commit(branch, CONSTANT, start="main")
    queued = project.commit(branch, {"README.md": "Words.\n"})

    def group(name):
        fields = {"head_sha": queued, "head_ref": f"refs/heads/{name}", "base_sha": faulty}
        deliver(bot, project, "merge_group", {"action": "checks_requested", "merge_group": fields})

    def rerun(name):
        suite = {"head_sha": queued, "head_branch": name, "before": faulty}
        deliver(bot, project, "check_suite", {"action": "rerequested", "check_suite": suite})

    assert deliver(bot, project, "push", pushed(branch, faulty, queued)) == 200
    for name in (f"gh-readonly-queue/main/pr-1-{faulty}", "main"):
        group(name)
        rerun(name)
    assert project.statuses(queued) == []
    group(branch)
    rerun(branch)
    assert [each.state for each in project.statuses(queued)] == ["failure", "failure"]
