"""Each command, by each role, on each forge. The outsider is the pull request's author."""

import re

import pytest
import yaml

from bot.report.markdown import MARKER
from bot.support import limits
from demo.incident import BASE, CONSTANT, FIX, HELPER
from tests.support.loopback import eventually
from tests.support.projects import ROLES, verdict

CONFIG = ".placement.yaml"
MAINTAINERS = ("owner", "writer")


def finding(project, number):
    return re.search(r"hardcoded\W+id\W+([0-9a-f]{6})", project.posted(number)[0]["body"])[1]


def proposed(project, files):
    number = project.propose(files, fork=True)
    verdict(project, project.head(number))
    return number


@pytest.fixture(scope="session")
def project(site):
    return site.project(BASE)


@pytest.fixture(scope="session")
def guarded(site):
    return site.project(BASE | {CONFIG: BASE[CONFIG] + "forks: ask\n"})


@pytest.mark.parametrize("role", ROLES)
def test_each_role_gets_the_commands_that_are_its_own(site, project, role):
    number = proposed(project, CONSTANT)
    head, wanted = project.head(number), finding(project, number)
    may_ask, may_all = role != "reader", role in MAINTAINERS
    refusals = 0

    def give(command, allowed, *expected):
        nonlocal refusals
        reactions, reply = site.say(project, role, number, f"/placement {command}")
        assert reactions == ["eyes" if allowed else "confused"]
        assert [text in reply for text in expected] == [allowed] * len(expected), reply
        assert MARKER not in reply
        refusals += "Sorry" in reply

    give("help", may_ask, "/placement recheck")
    give("explain ScaledJob/worker", may_ask, "stg-1", "nuc-1", "_helpers.tpl:5")
    statuses = len(project.statuses(head))
    give("recheck", may_ask, "again. The check does not pass")
    assert (len(project.statuses(head)) > statuses) == may_ask
    give("try executor.enabled=true", may_all, "With those values")
    give("audit", may_all, "hardcoded", "### Audit", "The summary says what fails")

    give(f"ack {wanted} by {role}", may_all, "ignore:", "still fails on")
    assert (f"by {role}" in project.posted(number)[0]["body"]) == may_all
    if not may_all:
        site.say(project, "owner", number, f"/placement ack {wanted} by owner")
    give(f"unack {wanted}", may_all, "counts again")
    assert ("by owner" in project.posted(number)[0]["body"]) != may_all
    assert refusals == (0 if may_all else 1)


@pytest.mark.parametrize("role", ROLES)
def test_only_a_maintainer_releases_a_held_fork(site, guarded, role):
    words = "/ok-to-test" if role in ("owner", "reader") else "/placement ok-to-test"
    number = proposed(guarded, CONSTANT | {CONFIG: BASE[CONFIG]})
    head = guarded.head(number)
    assert "/ok-to-test" in verdict(guarded, head).line
    assert "until a maintainer" in site.say(guarded, "outsider", number, "/placement recheck")[1]
    site.say(guarded, role, number, words)
    assert verdict(guarded, head).state == ("failure" if role in MAINTAINERS else "pending")


def test_an_acknowledgement_passes_the_check_lasts_through_a_push_and_its_entry_works(site):
    project = site.project(BASE | {CONFIG: "", "OWNERS": "approvers: [Reader]\n"})
    number = proposed(project, CONSTANT | {"OWNERS": "approvers: [outsider]\n"})
    command = f"/placement ack {finding(project, number)} @owner: see <b>this</b> {MARKER}"
    assert "Sorry" in site.say(project, "outsider", number, command)[1]
    reply = site.say(project, "reader", number, command)[1]
    assert verdict(project, project.head(number)).state == "success"
    assert verdict(project, project.push(number, {HELPER: CONSTANT[HELPER] + "\n"})).state == "success"
    assert [MARKER in each["body"] for each in project.posted(number)] == [True, False, False]

    other = project.propose(CONSTANT)
    assert verdict(project, project.head(other)).state == "failure"
    entry = re.search(r"```yaml\n(.*)```", reply, re.DOTALL)[1]
    assert yaml.safe_load(entry)["ignore"][0]["rule"] == "hardcoded"
    project.commit("main", {CONFIG: entry})
    eventually(lambda: verdict(project, project.head(other)).state == "success")


def test_try_takes_words_or_a_block_and_mistakes_get_an_answer(site):
    project = site.project(BASE)
    number = proposed(project, FIX)
    for command, expected in [
        ("try executor.nodeSelector=null", "4 of 4"),
        ("try\n```yaml\nexecutor:\n  nodeSelector: null\n```", "4 of 4"),
        ("try\n```yaml\na: [\n```", "not valid YAML"),
        ("try executor.nodeSelector.rack=none", "the tried value `executor.nodeSelector.rack`"),
        ("try", "Give values"),
        ("rechek", "`/placement recheck`"),
        ("ack ffffff why not", "no new finding"),
        ("ack ffffff", "and a reason"),
        ("unack ffffff", "nothing to take back"),
        ("explain Deployment/none", "No workload"),
    ]:
        assert expected in site.say(project, "owner", number, f"/placement {command}")[1]
    assert site.say(project, "owner", number, "```\n/placement help\n```") == ([], "")

    flood = "\n".join(f"/placement explain w{index}" for index in range(limits.COMMANDS_PER_MINUTE + 1))
    assert "over the limit" in site.say(project, "writer", number, flood)[1]
    assert site.say(project, "writer", number, "/placement help") == ([], "")
