"""The watch's issue and its last round, as release 0.3 stored them."""

from pathlib import Path

from bot.publish.watch import Memory
from tests.publish.test_watch import Tracker
from tests.support.github.state import user
from tests.support.watched import LOST

RELEASED = Path(__file__).parents[1] / "released/0.3"


def test_a_fault_that_the_issue_tells_of_is_no_news(github, tmp_path):
    tracker, body = Tracker(github, tmp_path), (RELEASED / "issue.md").read_text()
    tracker.issues.append(
        {"number": 1, "user": user("github-actions[bot]"), "state": "closed", "labels": [], "body": body}
    )
    assert [tracker.look(1, LOST), tracker.look(2)] == [[False], [False]]
    assert "`nuc-1` lost the label `usb=zigbee`" in tracker.issues[0]["body"]


def test_the_last_round_counts_as_the_first_of_two(github, tmp_path):
    tracker = Tracker(github, tmp_path)
    tracker.memory = Memory.restored((RELEASED / "round.json").read_text())
    assert tracker.look(1, LOST) == [True]
