"""When the watch tells of a fault, and when it forgets one."""

import pytest

from bot.forges.github.repository import github_with_token
from bot.forges.http import run_with_session
from bot.model.options import Options
from bot.publish.watch import Memory, keep_issue
from bot.review import watch_round
from demo.incident import inventory
from tests.support.repos import Repo
from tests.support.watched import HEALTHY, LOST, WATCHED, app


class Tracker:
    """A bot that looks at a repository at the given second, and keeps its issue on the fake GitHub."""

    def __init__(self, github, path):
        self.github, self.repo, self.memory = github, Repo(path, WATCHED), Memory()
        self.issues = github.add_repository("home/ops").issues

    def look(self, second, files=None, **seen):
        """Whether each issue is open afterwards."""
        self.repo.commit(files or {})

        async def post(session, found):
            forge = github_with_token(
                session, self.github.api_url, self.github.new_token("github-actions[bot]"), "home/ops"
            )
            return await keep_issue(forge, await forge.details(), found, self.memory, second, 300)

        self.memory, _ = run_with_session(
            post, watch_round(self.repo.path, "HEAD", Options(offline=True))._replace(**seen)
        )
        return [each["state"] == "open" for each in self.issues]


@pytest.fixture
def tracker(github, tmp_path):
    tracker = Tracker(github, tmp_path / "repo")
    assert tracker.look(0) == []
    return tracker


def test_a_reboot_opens_nothing_however_many_rounds_see_it(tracker):
    live = frozenset(["home"])
    assert tracker.look(1000, LOST, live=live) == []
    assert tracker.look(1299, live=live) == []
    assert tracker.look(1400, HEALTHY, live=live) == []
    assert tracker.look(2000, LOST, live=live) == []
    assert tracker.look(2300, live=live) == [True]
    assert "1970-01-01 00:33 UTC" in tracker.issues[0]["body"]


def test_a_source_that_breaks_closes_nothing_and_one_that_is_deleted_does(tracker):
    tracker.look(1, LOST | {"apps/kustomization.yaml": "resources: [zigbee.yaml]\n"})
    assert tracker.look(2) == [True]
    assert tracker.look(3, {"apps/kustomization.yaml": "resources: [zigbee.yaml\n"}) == [True]
    assert "not checked since:** `Deployment/zigbee`" in tracker.issues[0]["body"]
    assert tracker.look(4, {"apps/kustomization.yaml": None, "apps/zigbee.yaml": None}) == [False]


def test_a_cordon_is_a_fault_and_is_named(tracker):
    cordoned = HEALTHY["nodes.yaml"].replace("  metadata:", "  spec: {unschedulable: true}\n  metadata:", 1)
    tracker.look(1, {"nodes.yaml": cordoned})
    assert tracker.look(2) == [True]
    assert "`nuc-1` got the taint `node.kubernetes.io/unschedulable:NoSchedule`" in tracker.issues[0]["body"]


def test_a_finding_that_stops_nothing_opens_nothing(tracker):
    nodes = inventory({"nuc-1": {"usb": "zigbee", "beta.kubernetes.io/arch": "amd64"}})
    tracker.look(1, {"nodes.yaml": nodes, "apps/old.yaml": app("old", {"beta.kubernetes.io/arch": "amd64"})})
    assert [each.rule for each in watch_round(tracker.repo.path).review.findings] == ["deprecated-label"]
    assert tracker.look(2) == []


def test_a_duplicate_is_closed_and_an_edited_issue_is_rewritten(tracker):
    tracker.look(1, LOST), tracker.look(2)
    (issue,) = tracker.issues
    tracker.issues.append(issue | {"number": issue["number"] + 1})
    issue["body"] = issue["body"].replace("placement-faults e", "placement-faults ")
    assert tracker.look(3) == [True, False]
    assert "placement-faults e" in issue["body"]


def test_a_name_from_the_cluster_stays_text(tracker):
    tracker.look(1, {"nodes.yaml": inventory({"@owner <!-- x": {}})})
    tracker.look(2)
    assert "`@owner <!\u200b-- x` joined the cluster" in tracker.issues[0]["body"]


def test_a_gap_that_was_always_there_does_not_keep_a_mended_fault_open(tracker):
    cards = app("films", {}).replace(
        "      nodeSelector", "      resourceClaims: [{resourceClaimName: a}]\n      nodeSelector"
    )
    tracker.look(1, LOST | {"apps/films.yaml": cards})
    assert [each.source for each in watch_round(tracker.repo.path).review.unchecked] == ["apps"]
    assert tracker.look(2) == [True]
    assert tracker.look(3, HEALTHY) == [False]
