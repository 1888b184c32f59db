"""The status cannot be fooled. On Gitea the branch is protected, and each merge is really tried."""

import asyncio
import contextlib
import os
import re
import secrets
import signal
import sqlite3

import pytest
from aiohttp import web

from bot.forges.github.app import GitHubApp
from bot.forges.http import new_session
from bot.forges.jobs import Job
from bot.server.clones import Clones
from bot.server.database import open_database
from bot.server.settling import review_pull
from bot.server.store import Store
from bot.server.worker import FORK_SERVER
from bot.server.workspace import Services, Workspace
from bot.support import limits
from demo.incident import BASE, CONSTANT, FIX, inventory
from tests.support.loopback import eventually, serving
from tests.support.projects import GiteaProject, GitHubProject, verdict
from tests.support.running import bot_up, for_gitea, for_github

CONFIG = ".placement.yaml"


def protected(site, files=BASE):
    project = site.project(files)
    project.protect("main")
    return project


def becomes(project, commit, state):
    return eventually(lambda: (status := verdict(project, commit)).state == state and status)


@pytest.fixture(params=["gitea", "github"])
def own_bot(request):
    """A bot that is not started yet, and a function that makes a repository which sends it webhooks."""
    server = request.getfixturevalue(request.param)
    if request.param == "gitea":
        account = f"placement-{secrets.token_hex(3)}"
        with bot_up(for_gitea(server, account), start=False) as bot:
            yield bot, lambda files: GiteaProject(server, files, account, bot.hook, bot.secret)
    else:
        with bot_up(for_github(server), start=False) as bot:
            server.webhook_url = bot.hook
            yield bot, lambda files: GitHubProject(server, files)


def test_a_second_pull_request_or_its_ack_cannot_turn_a_failing_head_green(site):
    project = protected(site)
    project.commit("other", {"README.md": "Words.\n"}, start="main")
    number = project.propose(CONSTANT)
    head = project.head(number)
    verdict(project, head)
    second = project.propose_again(number, "other")
    ids = re.findall(r"id `(\w{6})`", eventually(lambda: project.posted(second))[0]["body"])
    site.say(project, "owner", second, f"/placement ack {' '.join(ids)} only for that branch")
    assert "Passes the check" in project.posted(second)[0]["body"]
    assert f"in #{number}" in verdict(project, head).line
    assert "success" not in [each.state for each in project.statuses(head)]
    assert not project.merge(number)

    project.edit(number, state="closed")
    becomes(project, head, "success")
    project.edit(number, state="open")
    becomes(project, head, "failure")
    assert not project.merge(number)


def test_a_push_review_leaves_a_pull_requests_status_alone(site):
    project = protected(site, BASE | {CONFIG: BASE[CONFIG] + "push: ['**']\n"})
    number = project.propose(CONSTANT)
    before = project.head(number)
    verdict(project, before)
    head = project.push(number, {"README.md": "Harmless, compared with the commit before.\n"})
    if site.forge == "github":
        fields = {"ref": f"refs/heads/{project.branch(number)}", "before": before, "after": head}
        project.github.deliver("push", project.remote, "owner", fields)
    site.bot.wait_for_job(f"{before}:{head}")
    assert verdict(project, head).state == "failure"
    assert "success" not in [each.state for each in project.statuses(head)]
    assert not project.merge(number)


def test_what_was_not_rendered_passes_and_says_so_first_unless_the_config_forbids_it(site):
    project, chart = protected(site, BASE | {CONFIG: "on_unchecked: fail\n"}), "charts/executor/Chart.yaml"
    missing = "dependencies: [{name: gone, version: 1.0.0, repository: 'file://../gone'}]\n"
    number = project.propose({chart: BASE[chart] + missing})
    assert verdict(project, project.head(number)).state == "failure"
    assert not project.merge(number)

    project.commit("main", {CONFIG: "on_unchecked: warn\n"})
    status = becomes(project, project.head(number), "success" if site.forge == "gitea" else "neutral")
    assert status.line.startswith("Not fully checked: charts/executor")
    assert "gone" in status.line
    assert project.merge(number)


def test_opting_in_and_a_changed_inventory_review_open_pull_requests_again(site):
    project = protected(site, {path: text for path, text in BASE.items() if path != CONFIG})
    number = project.propose(FIX)
    head = project.head(number)
    project.commit("main", {CONFIG: BASE[CONFIG]})
    assert verdict(project, head).state == "failure"
    assert not project.merge(number)

    statuses = project.statuses(head)
    site.bot.wait_for_job(project.commit("main", {"README.md": "No reason to review again.\n"}))
    assert project.statuses(head) == statuses

    project.commit("main", {"clusters/staging.yaml": inventory({"stg-1": {"node.webgrip.io/pool": "worker"}})})
    becomes(project, head, "success")
    assert project.merge(number)


TALOS = {
    CONFIG: "clusters:\n  home: {pools: talos/talconfig.yaml}\n",
    "talos/talconfig.yaml": "clusterName: home\nnodes:\n  - {hostname: one, patches: ['@./labels.yaml']}\n",
    "talos/labels.yaml": "machine: {nodeLabels: {node.webgrip.io/pool: worker}}\n",
}
RELABELLED = {"talos/labels.yaml": "machine: {nodeLabels: {node.webgrip.io/pool: other}}\n"}


def test_a_file_that_an_inventory_takes_in_reviews_open_pull_requests_again_and_another_chart_does_not(site):
    project = protected(
        site, BASE | TALOS | {"charts/other/Chart.yaml": "apiVersion: v2\nname: other\nversion: 1.0.0\n"}
    )
    number = project.propose(FIX)
    head = project.head(number)
    assert verdict(project, head).state == "success"
    statuses = project.statuses(head)
    site.bot.wait_for_job(project.commit("main", {"charts/other/values.yaml": "replicas: 2\n"}))
    assert project.statuses(head) == statuses

    project.commit("main", RELABELLED)
    becomes(project, head, "failure")
    assert not project.merge(number)


@pytest.mark.parametrize("record", ["current", "of an earlier release"])
def test_a_missed_change_to_an_input_is_caught_up_on_even_if_the_forge_names_the_old_base(bot, github, record):
    project = GitHubProject(github, BASE | TALOS)
    head = project.head(project.propose(FIX))
    bot.start()
    assert verdict(project, head).state == "success"
    bot.wait_for_job(":pull:")
    bot.stop()
    tip = project.commit("main", RELABELLED)
    with contextlib.closing(sqlite3.connect(bot.directory / "data/placement.sqlite")) as database:
        earlier = "" if record == "current" else ", tip = '', paths = '[]'"
        database.executescript(f"UPDATE placement_pulls SET base = '{tip}'{earlier}")
    bot.start()
    becomes(project, head, "failure")


def test_a_linked_config_holds_forks_and_reviews_pushes(site, tmp_path):
    project = site.project({path: text for path, text in BASE.items() if path != CONFIG})
    project.commit("main", {"ci/placement.yaml": BASE[CONFIG] + "forks: ask\npush: [main]\n"})
    project.link("main", CONFIG, "ci/placement.yaml", tmp_path)
    number = project.propose({"README.md": "Words.\n"}, fork=True)
    assert "/ok-to-test" in verdict(project, project.head(number)).line
    assert verdict(project, project.commit("main", CONSTANT)).state == "failure"


def test_a_killed_helm_is_an_error_that_is_retried_and_a_rename_meanwhile_loses_nothing(own_bot, gate):
    bot, new_project = own_bot
    bot.env |= gate.settings
    bot.start()
    project = new_project(BASE)
    project.protect("main")
    number = project.propose(CONSTANT)
    head = project.head(number)
    gate.kill_with(signal.SIGKILL)
    status = verdict(project, head)
    assert (
        status.line
        == "Could not review, through a fault of the bot's machine; trying again: helm was killed by SIGKILL"
    )
    assert (project.merge(number), project.posted(number)) == (False, [])

    gate.kill_with(None)
    gate.wait()
    project.rename("renamed")
    gate.open()
    eventually(lambda: "Pending" in verdict(project, head).line)
    (summary,) = project.posted(number)
    assert f"/{project.name}/" in verdict(project, head).url
    assert "render-failed" not in summary["body"]


def test_a_fault_of_the_server_is_retried_and_shows_no_path(bot, github, gate):
    project = GitHubProject(github, BASE)
    bot.env |= gate.settings
    bot.start()
    github.webhook_url, helm = bot.hook, gate.settings["PLACEMENT_HELM"]
    gate.open()
    os.rename(helm, f"{helm}.away")
    head = project.head(project.propose(CONSTANT))
    line = verdict(project, head).line
    assert "the bot's machine" in line and "/" not in line
    os.rename(f"{helm}.away", helm)
    eventually(lambda: "Pending" in verdict(project, head).line)


@pytest.mark.parametrize("site", ["github"], indirect=True)
def test_githubs_merge_queue_and_its_rerun_button_get_an_answer_and_throttling_drops_nothing(site):
    project = site.project(BASE)
    github, base = project.github, project.remote.commit("main")
    github.throttled.add("issues/create-comment")
    number = project.propose(CONSTANT, fork=True)
    head = project.head(number)
    verdict(project, head)
    assert (github.throttled, len(project.posted(number))) == (set(), 1)

    def rerun(commit, branch=None):
        suite, delivery = {"head_sha": commit, "head_branch": branch, "before": None}, secrets.token_hex(8)
        github.deliver(
            "check_suite", project.remote, "owner", {"action": "rerequested", "check_suite": suite}, delivery
        )
        site.bot.wait_for_job(delivery)
        return [each.state for each in project.statuses(commit)]

    assert rerun(head) == ["failure", "failure"]
    branch = f"gh-readonly-queue/main/pr-{number}-{base}"
    queued = project.commit(branch, CONSTANT, start="main")
    group = {"head_sha": queued, "head_ref": f"refs/heads/{branch}", "base_sha": base, "base_ref": "refs/heads/main"}
    github.deliver("merge_group", project.remote, "owner", {"action": "checks_requested", "merge_group": group})
    assert verdict(project, queued).state == "failure"
    ids = re.findall(r"id `(\w{6})`", project.posted(number)[0]["body"])
    site.say(project, "owner", number, f"/placement ack {' '.join(ids)} for now")
    assert rerun(queued, branch) == ["failure", "success"]


@pytest.mark.parametrize("kind", ["pull request", "push"])
def test_a_chart_host_that_is_down_is_retried_and_never_passes(own_bot, kind):
    bot, new_project = own_bot
    is_down = True

    async def host(request):
        return web.Response(status=503 if is_down else 401, headers={"Retry-After": "0"})

    with serving(host) as url:
        bot.env["PLACEMENT_CHART_HOSTS"] = url.removeprefix("http://")
        bot.start()
        project, chart = new_project(BASE | {CONFIG: "push: [main]\n"}), "charts/executor/Chart.yaml"
        change = {chart: BASE[chart] + f"dependencies: [{{name: cache, version: 1.0.0, repository: '{url}'}}]\n"}
        commit = project.commit("main", change) if kind == "push" else project.head(project.propose(change))
        assert verdict(project, commit).line.startswith("Could not review, since a host is down; trying again: ")
        assert {"success", "neutral"}.isdisjoint(each.state for each in project.statuses(commit))
        is_down = False  # it answers, and wants a login
        eventually(lambda: verdict(project, commit).line.startswith("Not fully checked"))


def test_after_the_last_retry_a_host_that_is_still_down_leaves_an_error(github, tmp_path, monkeypatch):
    async def host(request):
        return web.Response(status=503, headers={"Retry-After": "0"})

    project, chart = GitHubProject(github, BASE), "charts/executor/Chart.yaml"

    async def last_attempt(number):
        async with new_session() as session:
            store = Store(open_database(f"sqlite:///{tmp_path}/placement.sqlite"))
            clients = {"github": GitHubApp(session, github.credentials)}
            job = Job("pull", project.repo, "d", 0, attempt=limits.FAULT_RETRIES, number=number)
            async with Workspace(Services(clients, store, Clones(tmp_path / "clones"), {}, False, 3600), job) as space:
                await review_pull(space)

    with serving(host) as url, contextlib.ExitStack() as stack:
        monkeypatch.setenv("PLACEMENT_CHART_HOSTS", url.removeprefix("http://"))
        FORK_SERVER.stop()  # it keeps its environment
        stack.callback(FORK_SERVER.stop)
        dependency = f"dependencies: [{{name: cache, version: 1.0.0, repository: '{url}'}}]\n"
        number = project.propose({chart: BASE[chart] + dependency})
        asyncio.run(last_attempt(number))
    status = verdict(project, project.head(number))
    assert (status.state, status.line.startswith("Could not review, since a host is down: ")) == ("failure", True)
    assert "A host does not answer" in project.posted(number)[0]["body"]
