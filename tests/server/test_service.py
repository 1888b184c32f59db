"""Nothing lost, nothing twice: restarts, outages and replicas."""

import asyncio
import os
import signal
import subprocess

import psycopg
import pytest

from bot.server.database import open_database
from bot.server.store import Store
from bot.support import limits
from demo.incident import BASE, CONSTANT, HELPER, inventory
from tests.support import loopback
from tests.support.loopback import eventually
from tests.support.projects import GitHubProject, verdict
from tests.support.proxy import proxy_up
from tests.support.running import bot_up, for_github

# A push is never caught up on, so its status shows that the job itself survived.
PUSHED = BASE | {".placement.yaml": "push: [main]\n"}


def start(bot, github, **settings):
    bot.env |= settings
    bot.start()
    github.webhook_url = bot.hook


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_an_accepted_delivery_survives_the_end_of_the_process(bot, github, gate, how):
    project = GitHubProject(github, PUSHED)
    start(bot, github, **gate.settings)
    commit = project.commit("main", CONSTANT)
    gate.wait()
    bot.process.send_signal(how)
    assert bot.process.wait(60) == (0 if how == signal.SIGTERM else -how)
    assert project.statuses(commit) == []
    gate.open()
    bot.start()
    assert verdict(project, commit).state == "failure"
    assert [each for each in bot.entries() if each["level"] == "error"] == []


def test_a_replica_takes_over_from_a_dead_one(bot, github, gate, postgres):
    project = GitHubProject(github, PUSHED)
    shared = {"PLACEMENT_DATABASE_URL": postgres, "PLACEMENT_TAKEOVER_SECONDS": "3"}
    start(bot, github, **gate.settings, **shared)
    commit = project.commit("main", CONSTANT)
    gate.wait()
    with bot_up(for_github(github) | shared) as other:
        assert other.metric("placement_takeovers_total") == 0
        bot.kill()
        assert verdict(project, commit).state == "failure"
        assert other.metric("placement_takeovers_total") == 1

        github.webhook_url = other.hook
        number = project.propose({HELPER: CONSTANT[HELPER].replace("pool", "rack")})
        verdict(project, project.head(number))
        wanted = project.remote.check_runs[-1]["output"]["annotations"][0]["title"].split()[1]
        project.say("owner", number, f"/placement ack {wanted} on PostgreSQL too")
        eventually(lambda: len(project.posted(number)) == 2)
        assert verdict(project, project.head(number)).state == "success"


def test_pushes_collapse_and_a_busy_repository_does_not_hold_up_another(bot, github, gate):
    busy, other = GitHubProject(github, BASE), GitHubProject(github, BASE)
    start(bot, github, **gate.settings)
    number = busy.propose(CONSTANT)
    first = busy.head(number)
    gate.wait()
    *skipped, last = [busy.push(number, {HELPER: CONSTANT[HELPER] + "\n" * count}) for count in (1, 2, 3)]
    busy.propose(CONSTANT)
    assert verdict(other, other.head(other.propose({"README.md": "Words.\n"}))).state == "success"
    gate.open()
    assert verdict(busy, last).state == verdict(busy, first).state == "failure"
    assert [busy.statuses(each) for each in skipped] == [[], []]
    assert last[:12] in busy.posted(number)[0]["body"]
    assert "issues/update-comment" not in dict(github.calls)  # so the old head's result was never posted


def test_missed_pull_requests_are_caught_up_and_what_is_known_lasts(bot, github):
    project = GitHubProject(github, BASE | {".placement.yaml": ""})
    number = project.propose(CONSTANT)
    start(bot, github, PLACEMENT_CATCH_UP_SECONDS="1")
    assert verdict(project, project.head(number)).state == "failure"
    (error, _) = project.remote.check_runs[-1]["output"]["annotations"]
    assert (error["path"], error["start_line"], error["annotation_level"]) == (HELPER, 5, "failure")
    comment = project.say("owner", number, f"/placement ack {error['title'].split()[1]} for now")
    bot.wait_for_job(f"comment:{comment}")

    bot.stop()
    bot.start()
    github.webhook_url = ""
    assert verdict(project, project.push(number, {HELPER: CONSTANT[HELPER] + "\n"})).state == "success"


def test_a_redelivery_posts_nothing_and_the_rerun_button_reviews_again(bot, github):
    project = GitHubProject(github, BASE)
    start(bot, github)
    number = project.propose(CONSTANT)
    head, pull = project.head(number), project.remote.pulls[number]
    verdict(project, head)
    fields = project.commented("owner", number, "/placement help")
    opened = {"action": "opened", "number": number, "pull_request": project.remote.pull_fields(pull)}
    for delivery in ("same", "same", "another"):
        assert github.deliver("issue_comment", project.remote, "owner", fields, delivery) == 202
        assert github.deliver("pull_request", project.remote, "owner", opened, delivery) == 202
    bot.wait_for_job("another")
    assert (len(project.posted(number)), len(pull.reviews), len(project.statuses(head))) == (2, 1, 1)
    assert any(each.get("delivery") == "same" and each.get("repository") == project.name for each in bot.entries())

    run = {name: project.remote.check_runs[0][name] for name in ("name", "external_id")}
    github.deliver("check_run", project.remote, "owner", {"action": "rerequested", "check_run": run}, "rerun")
    bot.wait_for_job("rerun")
    assert (len(project.posted(number)), len(pull.reviews), len(project.statuses(head))) == (2, 1, 2)


def test_an_outage_and_lost_answers_end_in_one_of_everything(bot, github):
    project = GitHubProject(github, BASE)
    faults = {"info/refs": ["502"], "/comments": ["drop afterwards"], "/reviews": ["502 afterwards"]}
    faults["/check-runs"] = ["429"]

    def fault(request):
        due = (each for suffix, each in faults.items() if request.path.endswith(suffix) and each)
        return next(due, [None]).pop() if request.method == "POST" or ".git/" in request.path else None

    with proxy_up(github.url) as proxy:
        proxy.fault = fault
        start(bot, github, PLACEMENT_GITHUB_API_URL=f"{proxy.url}/api/v3")
        number = project.propose(CONSTANT)
        assert verdict(project, project.head(number)).state == "failure"
    assert not any(faults.values())
    assert (len(project.posted(number)), len(project.inline(number)), len(project.remote.check_runs)) == (1, 1, 1)


def test_a_review_that_cannot_run_says_why_and_a_damaged_clone_heals(bot, github):
    project = GitHubProject(github, BASE)
    start(bot, github)
    number = project.propose(CONSTANT)
    verdict(project, project.head(number))
    project.remote.size = limits.REPOSITORY_BYTES // 1024 + 1
    status = verdict(project, project.push(number, {"a": ""}))
    assert (status.state, "larger than the limit" in status.line) == ("failure", True)
    assert "could not be reviewed" in project.posted(number)[0]["body"]

    project.remote.size = 1
    (bot.directory / "data/repositories" / project.repo.key / "git/refs/placement/head.lock").touch()
    assert "Pending" in verdict(project, project.push(number, {"b": ""})).line


def test_a_killed_review_is_an_error_and_had_no_credentials(bot, github, gate, tmp_path):
    project = GitHubProject(github, BASE)
    start(bot, github, **gate.settings, PLACEMENT_FORGEJO_ADMIN_TOKEN="ghs_left-from-setup")
    number = project.propose(CONSTANT)
    gate.wait()
    (child,) = bot.workers()
    shown = subprocess.run(["ps", "eww", "-p", child], capture_output=True, text=True).stdout
    assert "PLACEMENT_DATA_DIR" in shown
    assert not any(secret in shown + (tmp_path / "env").read_text() for secret in (bot.secret, "PRIVATE KEY", "ghs_"))
    os.kill(int(child), signal.SIGKILL)
    assert "the bot's machine; trying again: its process ended" in verdict(project, project.head(number)).line


def test_a_kept_inventory_does_not_pass_to_a_repository_that_takes_the_name(bot, github, tmp_path):
    index, files = tmp_path / "index.yaml", BASE | {".placement.yaml": "clusters: {work: {inventory: work}}\n"}
    (tmp_path / "work.yaml").write_text(inventory({"vault-1": {"employer.example/pool": "hush"}}))
    index.write_text(grant := "work: {file: work.yaml, repositories: [granted/charts]}")
    start(bot, github, PLACEMENT_INVENTORIES=str(index))

    def is_judged(project):
        return "Pending on work" in verdict(project, project.head(project.propose(CONSTANT))).line

    first = GitHubProject(github, files, organisation="granted")
    assert is_judged(first)
    first.remote.path = first.remote.path.rename(tmp_path / "deleted")
    second = GitHubProject(github, files, organisation="granted")
    assert not is_judged(second)

    for text in ("", grant):  # the operator's way to pass it on
        bot.stop()
        index.write_text(text)
        bot.start()
    assert is_judged(second)


def test_two_servers_cannot_share_sqlite(bot, github):
    start(bot, github)
    with bot_up(bot.env, start=False) as second, pytest.raises(RuntimeError, match="another server uses"):
        second.start()


def test_what_a_pull_request_acknowledged_does_not_fail_the_push_that_merges_it(bot, github):
    project = GitHubProject(github, PUSHED)
    start(bot, github)
    number = project.propose(CONSTANT)
    verdict(project, project.head(number))
    wanted = project.remote.check_runs[-1]["output"]["annotations"][0]["title"].split()[1]
    bot.wait_for_job(f"comment:{project.say('owner', number, f'/placement ack {wanted} for now')}")
    before, merged = project.remote.commit("main"), project.head(number)
    project.remote.pulls[number].merge_commit, project.remote.pulls[number].state = merged, "closed"
    project.remote.git("update-ref", "refs/heads/main", merged)
    github.deliver("push", project.remote, "owner", {"ref": "refs/heads/main", "before": before, "after": merged})
    bot.wait_for_job(":push:")
    assert [each.state for each in project.statuses(merged)] == ["failure", "success", "success"]


def test_sigterm_amid_quick_jobs_is_clean_and_loses_none(bot, github):
    project = GitHubProject(github, BASE)
    number = project.propose({"README.md": "Words.\n"})
    start(bot, github)
    verdict(project, project.head(number))
    events = [project.commented("owner", number, "/placement help") for _ in range(8)]
    for fields in events:
        github.deliver("issue_comment", project.remote, "owner", fields)
    bot.stop()
    assert bot.process.returncode == 0
    bot.start()
    eventually(lambda: len(project.posted(number)) == len(events))
    assert [each for each in bot.entries() if each["level"] not in ("info", "debug")] == []


@pytest.mark.parametrize("is_gone", [False, True])
def test_an_interrupted_heads_status_is_closed_and_never_blocks_the_next(bot, github, is_gone):
    project = GitHubProject(github, BASE)
    number = project.propose({"README.md": "Words.\n"})
    earlier = "f" * 40 if is_gone else project.remote.commit("main")
    store = Store(open_database(f"sqlite:///{bot.directory}/data/placement.sqlite"))
    asyncio.run(store.update_pull(project.repo, number, pending=earlier))
    start(bot, github)
    assert verdict(project, project.head(number)).state == "success"
    assert [each.state for each in project.statuses(earlier)] == ([] if is_gone else ["cancelled"])


@pytest.mark.parametrize("damage", ["deleted", "read-only"])
def test_a_database_that_cannot_take_a_delivery_gives_503_from_the_webhook_and_readyz(bot, github, damage, request):
    project = GitHubProject(github, BASE)
    number = project.propose(CONSTANT)
    if damage == "deleted":
        start(bot, github)
        (bot.directory / "data/placement.sqlite").unlink()
    else:
        url = request.getfixturevalue("postgres")
        start(bot, github, PLACEMENT_DATABASE_URL=url)
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute(f"ALTER DATABASE {admin.info.dbname} SET default_transaction_read_only = on")
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            admin.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    fields = project.commented("owner", number, "/placement help")
    assert github.deliver("issue_comment", project.remote, "owner", fields) == 503
    assert loopback.request("GET", f"{bot.url}/readyz")[0] == 503
