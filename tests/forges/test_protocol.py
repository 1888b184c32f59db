"""Each forge keeps the protocol: Gitea for real, GitHub as the validated fake."""

import asyncio
import secrets
import subprocess

import pytest
from aiohttp import web

from bot.forges.base import CommitStatus, LineComment, Refused, Repo, State
from bot.forges.forgejo.client import TOKEN_SCOPES, Forgejo
from bot.forges.github.app import GitHubApp
from bot.forges.github.repository import github_with_token, web_url
from bot.forges.http import new_session
from bot.forges.kind import Credentials
from tests.support.github import openapi
from tests.support.loopback import serving
from tests.support.projects import GiteaProject, GitHubProject

FILES = {"notes.txt": "one\n", "empty": ""}


def as_app(github, action):
    async def run():
        async with new_session() as session:
            return await action(GitHubApp(session, github.credentials))

    return asyncio.run(run())


@pytest.fixture(params=["gitea", "github"])
def site(request):
    """A project, and a function that runs an action on its host."""
    server = request.getfixturevalue(request.param)
    if request.param == "github":
        server.page_size = 2
        return GitHubProject(server, FILES), lambda action: as_app(server, action)
    bot = f"bot-{secrets.token_hex(3)}"
    server.add_user(bot)
    token = server.new_token(bot, TOKEN_SCOPES)

    async def run(action):
        async with new_session() as session:
            return await action(Forgejo(session, Credentials(server.url, token)))

    return GiteaProject(server, FILES, bot), lambda action: asyncio.run(run(action))


def test_pull_requests_and_files_are_read(site):
    project, run = site
    own, forked = project.propose({"notes.txt": "two\n"}), project.propose({"notes.txt": "three\n"}, fork=True)

    async def action(host):
        forge = host.open(project.repo)
        first, second = await forge.pull(own), await forge.pull(forked)
        assert (first.author, first.from_fork, first.head) == ("owner", False, project.head(own))
        assert (second.author, second.from_fork, second.base_branch) == ("outsider", True, "main")
        assert first.repo.id == (await forge.details()).id == project.repo.id
        assert await forge.read_file("notes.txt", second.head) == b"three\n"
        assert [await forge.read_file(name, "main") for name in ("empty", "missing")] == [b"", None]
        assert await forge.merged_pull(first.head) is None
        assert [repo async for repo in host.repositories(with_pulls=True)] == [project.repo]
        assert sorted(pull.number for pull in await forge.open_pulls()) == [own, forked]
        with pytest.raises(Refused, match="404"):
            await forge.pull(99)

    run(action)


def test_comments_reviews_and_statuses_are_written(site):
    project, run = site
    number = project.propose({"notes.txt": "one\ntwo\nthree\n"})
    head = project.head(number)
    said = [project.say("reader", number, f"remark {index}") for index in range(3)]

    async def action(host):
        forge = host.open(project.repo)
        kept, dropped = await forge.add_comment(number, "first"), await forge.add_comment(number, "second")
        await forge.edit_comment(kept.id, "edited")
        await forge.delete_comment(dropped.id)
        assert [each.body for each in await forge.own_comments(number)] == ["edited"]
        await forge.react(said[0], "eyes")
        await forge.add_review(number, head, "see the lines", [LineComment("notes.txt", 2, 3, "here")])
        assert [each.body for each in await forge.own_reviews(number)] == ["see the lines"]
        await forge.set_status(head, CommitStatus(State.PENDING, "working"))
        await forge.set_status(head, CommitStatus(State.NEUTRAL, "not all was checked", kept.url))
        return kept.url

    url = run(action)
    assert project.reactions(number, said[0]) == ["eyes"]
    assert project.inline(number) == [("notes.txt", 3, "here")]
    assert project.statuses(head)[-1] in [(state, "not all was checked", url) for state in ("success", "neutral")]


@pytest.mark.parametrize(("lifetime", "issued"), [(3600, 1), (60, 3)])
def test_an_installation_token_is_kept_until_it_nears_expiry(github, lifetime, issued):
    github.token_seconds = lifetime
    project = GitHubProject(github, FILES)

    async def action(app):
        return {await app.open(project.repo).token() for _ in range(3)}

    assert len(as_app(github, action)) == issued


def test_the_check_run_of_an_actions_job_with_our_name_is_left_alone(github):
    project = GitHubProject(github, FILES)
    head = project.remote.commit("main")
    job = {"id": 1, "name": "placement", "head_sha": head, "status": "in_progress", "external_id": "7c9e-6679"}
    project.remote.check_runs.append(job | {"app": {"slug": "github-actions"}})

    async def run():
        async with new_session() as session:
            forge = github_with_token(session, github.api_url, github.new_token("github-actions[bot]"), project.name)
            await forge.set_status(head, CommitStatus(State.SUCCESS, "fine"))

    asyncio.run(run())
    assert [each["status"] for each in project.remote.check_runs] == ["in_progress", "completed"]


def test_a_token_serves_one_repository(github):
    mine, other = GitHubProject(github, FILES), GitHubProject(github, FILES)
    with pytest.raises(Refused, match="404"):
        as_app(github, lambda app: app.open(mine.repo._replace(name=other.name)).details())


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.example.ghe.com", "https://example.ghe.com"),
        ("https://api.example.com/api/v3/", "https://api.example.com"),
    ],
)
def test_the_web_address_follows_from_that_of_the_api(api, web):
    assert web_url(api) == web


@pytest.mark.parametrize("body", [{"event": "APPROVED"}, {"comments": [{"path": "a", "body": "b", "new_position": 1}]}])
def test_the_fake_notices_a_request_in_forgejos_words(body):
    operation, _ = openapi.route("POST", "/repos/a/b/pulls/1/reviews")
    with pytest.raises(openapi.Violation):
        openapi.check_request(operation, {}, body)


def test_the_fake_notices_a_reply_that_github_would_not_give():
    operation, _ = openapi.route("GET", "/repos/a/b/pulls/1")
    with pytest.raises(openapi.Violation, match="state"):
        openapi.reply(operation, 200, {"state": "merged"})


def test_a_pull_request_pushed_without_a_fork_counts_as_from_one(gitea, tmp_path):
    """With AGit, a reader pushes to refs/for/main."""
    project = GiteaProject(gitea, FILES, "admin")
    url = project.web_url.replace("://", f"://reader:{gitea.tokens['reader']}@")
    git = ["git", "-C", tmp_path, "-c", "user.name=reader", "-c", "user.email=reader@example.invalid"]
    for words in (["clone", url, "."], ["commit", "--allow-empty", "-m", "a"], ["push", url, "HEAD:refs/for/main/a"]):
        subprocess.run([*git, *words], check=True, capture_output=True)

    async def run():
        async with new_session() as session:
            return await Forgejo(session, Credentials(gitea.url, gitea.tokens["owner"])).open(project.repo).pull(1)

    assert asyncio.run(run()).from_fork


def test_without_a_signed_payload_gitea_proves_only_the_owners_right(gitea):
    name = f"own-{secrets.token_hex(3)}"
    made = gitea.api("owner", "POST", "/user/repos", {"name": name})

    async def run():
        async with new_session() as session:
            client = Forgejo(session, Credentials(gitea.url, gitea.tokens["reader"]))
            forge = client.open(Repo("forgejo", made["id"], made["full_name"]))
            return [await forge.can_write(login, None) for login in ("Owner", "own", "writer")]

    assert asyncio.run(run()) == [True, None, None]


def test_forgejos_null_pull_request_and_its_pages_of_reviews_hide_nothing(gitea):
    """Gitea, behind the two habits of Forgejo. Its pages hold two reviews."""
    project = GiteaProject(gitea, FILES, "admin")
    number = project.propose({"notes.txt": "two\n"})
    for index in range(5):
        project.api("POST", f"/pulls/{number}/reviews", {"event": "COMMENT", "body": str(index)}, "admin")

    async def forgejo(request):
        path = request.path.removeprefix("/api/v1")
        query = f"?limit=2&page={request.query.get('page', 1)}" if path.endswith("/reviews") else ""
        answer = gitea.api("admin", "GET", path + query)
        return web.json_response([None, *answer] if path.endswith("/pulls") else answer)

    async def run(url):
        async with new_session() as session:
            forge = Forgejo(session, Credentials(url, "token")).open(project.repo)
            assert [each.number for each in await forge.open_pulls()] == [number]
            assert [each.body for each in await forge.own_reviews(number)] == list("01234")

    with serving(forgejo) as url:
        asyncio.run(run(url))


def test_a_permission_that_was_accepted_later_counts_from_the_next_call(github):
    project = GitHubProject(github, FILES)
    status = project.remote.commit("main"), CommitStatus(State.SUCCESS, "fine")

    async def action(app):
        github.manifest["default_permissions"]["checks"] = "read"
        await app.open(project.repo).details()
        github.manifest["default_permissions"]["checks"] = "write"
        with pytest.raises(Refused, match="403"):
            await app.open(project.repo).set_status(*status)
        await app.open(project.repo).set_status(*status)

    as_app(github, action)
    assert len(project.remote.check_runs) == 1
