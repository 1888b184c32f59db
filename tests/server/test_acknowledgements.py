import json
import re
import time

import pytest

from bot.model.review import Acknowledgement, Finding, Severity, Status
from bot.review import review
from bot.server import database
from bot.server.acknowledgements import marked
from bot.server.store import Accepted
from tests.support import jobs
from tests.support.github.operations import new_comment
from tests.support.projects import GitHubProject, verdict

ACCEPTED = {"a1b2c3ffff": Accepted(Acknowledgement("owner", "why"), Severity.WARNING, frozenset({"edge"}))}


@pytest.mark.parametrize(
    ("severity", "clusters", "counts"),
    [
        (Severity.WARNING, ("edge",), False),
        (Severity.NOTE, (), False),
        (Severity.ERROR, ("edge",), True),
        (Severity.WARNING, ("edge", "staging"), True),
    ],
)
def test_an_accepted_finding_counts_again_when_it_gets_worse(severity, clusters, counts):
    finding = Finding("a1b2c3", "home-only", severity, Status.NEW, "charts/app", None, "", clusters=clusters)
    assert marked(finding._replace(fingerprint="a1b2c3ffff"), ACCEPTED).counts is counts


TRIAL, PROD = "jobs/trial/web.nomad.hcl", "jobs/prod/web.nomad.hcl"
JOBS = {".placement.yaml": jobs.CONFIG, "nodes.json": json.dumps(jobs.NODES), TRIAL: jobs.job(), PROD: jobs.job()}
FAULTY = jobs.job(job=jobs.constraint("meta.disk", "nvme"))


def ids_in(project, number):
    return re.findall(r"id `(\w+)`", project.posted(number)[0]["body"])


def test_an_ack_follows_its_finding_to_a_longer_id_and_passes_no_other_with_its_old_one(site):
    project = site.project(JOBS)
    number = project.propose({TRIAL: FAULTY})
    assert verdict(project, project.head(number)).state == "failure"
    (short,) = ids_in(project, number)
    site.say(project, "owner", number, f"/placement ack {short} only a trial")
    assert verdict(project, project.head(number)).state == "success"

    assert verdict(project, project.push(number, {TRIAL: jobs.job(), PROD: FAULTY})).state == "failure"
    assert ids_in(project, number) == [short]

    head = project.push(number, {TRIAL: FAULTY})
    assert verdict(project, head).state == "failure"
    prod, trial = re.findall(rf"`({short}\w{{6}})`", project.posted(number)[0]["body"])
    assert PROD in site.say(project, "owner", number, f"/placement ack {prod.upper()} there too")[1]
    assert verdict(project, head).state == "success"
    assert "counts again" in site.say(project, "owner", number, f"/placement unack {trial}")[1]
    assert verdict(project, head).state == "failure"
    assert "there too" in project.posted(number)[0]["body"]


@pytest.mark.parametrize("has_reply", [False, True])
def test_an_ack_of_an_earlier_release_holds_for_the_finding_that_it_was_given_for(bot, github, has_reply, monkeypatch):
    project = GitHubProject(github, JOBS)
    number = project.propose({TRIAL: FAULTY})
    acknowledged = project.head(number)
    (finding,) = review(project.remote.path, "main", acknowledged).findings
    moved = project.push(number, {TRIAL: jobs.job(), PROD: FAULTY})
    if has_reply:
        words = f"<!-- placement-reply 5 -->\nAccepted at [it]({project.web_url}/blob/{acknowledged}/{TRIAL}#L4)"
        new_comment(project.remote, project.remote.pulls[number], project.bot, words)
    monkeypatch.setattr(database, "MIGRATIONS", database.MIGRATIONS[:2])
    with database.open_database(f"sqlite:///{bot.directory}/data/placement.sqlite").begin() as connection:
        key, seen = (project.repo.key, number), (moved if has_reply else acknowledged, int(time.time()))
        connection.exec_driver_sql(
            "INSERT INTO placement_pulls (repo, number, head, seen) VALUES (?, ?, ?, ?)", (*key, *seen)
        )
        row = (*key, finding.id, "owner", "only a trial", 5, 3, json.dumps(finding.clusters), 0)
        connection.exec_driver_sql(f"INSERT INTO placement_acks VALUES ({', '.join('?' * 9)})", row)

    bot.start()
    github.webhook_url = bot.hook
    assert verdict(project, moved).state == "failure"
    assert verdict(project, project.push(number, {TRIAL: FAULTY, PROD: jobs.job()})).state == "success"
