"""`/placement fix`: from red to green with one comment, or a block to paste where the bot cannot push."""

import asyncio
import re
import subprocess

import pytest

from bot.forges.base import Refused
from bot.forges.github.app import GitHubApp
from bot.forges.http import new_session
from bot.publish.commits import make_commit, push_commit
from bot.publish.git import GitFailed
from bot.support.errors import UserError
from demo.incident import BASE, CONSTANT, HELPER, STAGING, VALUES
from tests.support.loopback import eventually
from tests.support.projects import GitHubProject, verdict


@pytest.fixture(scope="session")
def project(site):
    return site.project(BASE)


def failing(project, files=CONSTANT, **more):
    number = project.propose(files, **more)
    assert verdict(project, project.head(number)).state == "failure"
    return number, project.head(number)


def git(directory, *words):
    return subprocess.check_output(["git", *words], cwd=directory, text=True)


def paste(reply, checkout):
    """Run the reply's one block in a shell. Returns the helper as it is then."""
    (block,) = re.findall(r"(?ms)^```sh\n(.*?)^```$", reply)
    subprocess.run(["sh", "-e"], input=block, cwd=checkout, text=True, check=True)
    return (checkout / HELPER).read_bytes()


def test_one_comment_commits_the_patches_and_the_pull_request_merges(site, tmp_path):
    project = site.project(BASE)
    project.protect("main")
    number, before = failing(project)
    assert not project.merge(number)
    wanted = re.search(r"hardcoded\W+id `(\w+)`", project.posted(number)[0]["body"])[1]
    assert "no new finding with the id `ffffff`" in site.say(project, "writer", number, "/placement fix FFFFFF.")[1]
    assert "Sorry" in site.say(project, "reader", number, "/placement fix")[1]
    assert project.head(number) == before

    reply = site.say(project, "writer", number, "/placement fix")[1]
    after = eventually(lambda: (head := project.head(number)) != before and head)
    assert f"Committed `{after[:12]}`" in reply
    assert verdict(project, after).state == "success"
    assert "❌" not in str([project.posted(number), project.inline(number)])
    checkout = project.clone(number, tmp_path)
    parents, _, message = git(checkout, "log", "-1", "--format=%P%n%B").partition("\n")
    assert (parents, f"hardcoded {wanted}" in message, "writer asked" in message) == (before, True, True)
    changed = set(git(checkout, "diff", "--name-only", before).split())
    assert changed == {HELPER, VALUES, "charts/executor/values-staging.yaml"}
    assert project.merge(number)


@pytest.mark.parametrize("obstacle", ["fork", "protected"])
def test_where_the_bot_must_not_push_it_says_why_and_its_block_applies(site, project, obstacle, tmp_path):
    ending = "\r\n" if obstacle == "fork" else "\n"
    number, head = failing(project, {HELPER: CONSTANT[HELPER].replace("\n", ending)}, fork=obstacle == "fork")
    if obstacle == "protected":
        project.protect(project.branch(number))
    reply = site.say(project, "outsider" if obstacle == "fork" else "owner", number, "/placement fix")[1]
    assert obstacle in reply
    assert project.head(number) == head
    helper = paste(reply, project.clone(number, tmp_path))
    assert b".Values" in helper and helper.count(ending.encode()) == helper.count(b"\n")


@pytest.mark.parametrize("site", ["github"], indirect=True)
def test_an_author_without_the_right_and_an_app_without_the_permission_commit_nothing(site, project, monkeypatch):
    number, head = failing(project)
    project.remote.pulls[number].author = "outsider"
    assert "needs write access" in site.say(project, "outsider", number, "/placement fix")[1]
    monkeypatch.setitem(project.github.manifest["default_permissions"], "contents", "read")
    reply = site.say(project, "owner", number, "/placement fix")[1]
    assert "`contents: write`" in reply and "git apply" in reply
    assert project.head(number) == head

    monkeypatch.undo()  # the bot's token is from before this
    assert "Committed" in site.say(project, "owner", number, "/placement fix")[1]


@pytest.mark.parametrize("site", ["github"], indirect=True)
@pytest.mark.parametrize(("rule", "commits"), [("required_signatures", True), ("deletion", True), ("update", False)])
def test_github_signs_the_commit_and_only_a_rule_that_limits_pushes_stops_it(site, project, rule, commits):
    number, head = failing(project)
    project.remote.rules[project.branch(number)] = [rule]
    reply = site.say(project, "owner", number, "/placement fix")[1]
    assert ("is protected" in reply, project.head(number) == head) == (not commits, not commits)
    assert (project.head(number) in project.remote.signed) == commits


def test_links_modes_and_line_ends_stay(site, tmp_path):
    staging, real = "charts/executor/values-staging.yaml", "environments/staging.yaml"
    project = site.project(BASE | {real: STAGING[staging]})
    (tmp_path / "link").mkdir()
    project.link("main", staging, f"../../{real}", tmp_path / "link")
    number, _ = failing(project, {HELPER: CONSTANT[HELPER].replace("\n", "\r\n")})
    checkout = project.clone(number, tmp_path / "link")
    before = make_executable(project, number, checkout)
    verdict(project, before)
    if site.forge == "github":
        project.remote.rules["main"] = ["required_signatures"]
        assert "may require signatures" in site.say(project, "owner", number, "/placement fix")[1]
        project.remote.rules.clear()

    assert "Committed" in site.say(project, "owner", number, "/placement fix")[1]
    eventually(lambda: project.head(number) != before)
    project.clone(number, checkout)
    assert git(checkout, "diff", "--summary", before) == ""  # it lists each change of a mode or a type
    assert set(git(checkout, "diff", "--name-only", before).split()) == {HELPER, VALUES, real}
    helper = (checkout / HELPER).read_bytes()
    assert helper.count(b"\r\n") == helper.count(b"\n")


def make_executable(project, number, checkout):
    """Push a commit that makes the helper executable, and return it."""
    before, on_github = project.head(number), isinstance(project, GitHubProject)
    (checkout / HELPER).chmod(0o755)
    git(checkout, "-c", "user.name=owner", "-c", "user.email=owner@example.invalid", "commit", "-qam", "Mode")
    url = (
        project.remote.path
        if on_github
        else project.web_url.replace("://", f"://owner:{project.gitea.tokens['owner']}@")
    )
    git(checkout, "push", "-q", url, f"HEAD:refs/heads/{project.branch(number)}")
    after = eventually(lambda: (head := project.head(number)) != before and head)
    if on_github:
        project.announce(number, "synchronize", before=before, after=after)
    return after


def test_a_commit_never_replaces_a_link(github, tmp_path):
    project = GitHubProject(github, BASE)
    project.link("main", "linked.yaml", VALUES, tmp_path)
    with pytest.raises(UserError, match="is a link"):
        asyncio.run(make_commit(project.remote.path, "main", {"linked.yaml": b"a: b"}, "Fix"))


@pytest.mark.parametrize("site", ["github"], indirect=True)
def test_a_head_that_was_not_reviewed_is_not_fixed(site, project, monkeypatch):
    number, _ = failing(project)
    with monkeypatch.context() as patch:
        patch.setattr(project.github, "webhook_url", "")
        head = project.push(number, {"README.md": "Words.\n"})
    assert "has moved" in site.say(project, "owner", number, "/placement fix")[1]
    assert (project.head(number), verdict(project, head).state) == (head, "failure")


@pytest.mark.parametrize("meanwhile", ["advanced", "rewound", "deleted"])
def test_a_branch_that_moves_during_the_fix_is_left_as_it_is(github, meanwhile):
    project = GitHubProject(github, BASE)
    number, clone = project.propose(CONSTANT), project.remote.path
    branch = f"refs/heads/{project.branch(number)}"

    async def run():
        async with new_session() as session:
            forge = GitHubApp(session, github.credentials).open(project.repo)
            pull = await forge.pull(number)
            commit = await make_commit(clone, pull.head, {"a": b"fixed"}, "Fix")
            other = await make_commit(clone, pull.head, {"a": b"theirs"}, "Theirs")
            move = {"advanced": (branch, other), "rewound": (branch, "main"), "deleted": ("-d", branch)}
            project.remote.git("update-ref", *move[meanwhile])
            project.remote.pulls.clear()
            refs = project.remote.git("for-each-ref")
            with pytest.raises(GitFailed) as refusal:
                await push_commit(forge, clone, pull, commit)
            assert "stale info" in refusal.value.output
            with pytest.raises(Refused, match="Expected branch"):
                await forge.add_signed_commit(pull, {"a": b"fixed"}, "Fix")
            assert project.remote.git("for-each-ref") == refs

    asyncio.run(run())
