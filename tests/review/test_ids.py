"""No two findings share an id."""

import yaml

from bot.review.judge.ids import fingerprint
from bot.review.judge.rules import FaultKey
from tests.support.estates import estate, node, workload
from tests.support.jobs import CONFIG, constraint, homelab, job

TRIAL, PROD = "jobs/trial/web.nomad.hcl", "jobs/prod/web.nomad.hcl"
FAULTY = job(constraint("meta.disk", "tape"))


def ids(review, status="new"):
    return {each.source: each.id for each in review.findings if each.status == status}


def test_two_job_files_with_one_job_name_keep_the_short_id_until_both_have_the_fault(tmp_path):
    repo = homelab(tmp_path, {TRIAL: job(), PROD: job()})
    first, both = repo.propose({TRIAL: FAULTY}), repo.propose({PROD: FAULTY})
    (short,) = ids(first).values()
    assert len(short) == 6 and [each[:6] for each in ids(both).values()] == [short, short]
    assert len(set(ids(both).values())) == 2
    assert first.findings[0].fingerprint == next(each for each in both.findings if each.source == TRIAL).fingerprint


def test_an_ignored_id_does_not_hide_a_new_fault_in_another_file(tmp_path):
    repo = homelab(tmp_path, {PROD: job()})
    (short,) = ids(repo.audit({TRIAL: FAULTY})).values()
    assert repo.audit({".placement.yaml": f"{CONFIG}ignore: [{{id: '{short}', reason: trial}}]"}).findings == ()
    assert [(each.source, each.status) for each in repo.propose({PROD: FAULTY}).findings] == [(PROD, "new")]


def test_two_faults_whose_six_digits_collide_get_longer_ids(tmp_path):
    seen = {}
    for name in map("web-{}".format, range(100_000)):
        short = fingerprint("apps", "apps", FaultKey("unschedulable", f"Deployment/{name}", "disk"))[:6]
        if seen.setdefault(short, name) != name:
            break
    objects = [workload(each, nodeSelector={"disk": "tape"}) for each in (name, seen[short])]
    review = estate(tmp_path, [node("a")], []).propose({"apps/all.yaml": yaml.safe_dump_all(objects)})
    assert [each.id[:6] for each in review.findings] == [short, short]
    assert len({each.id for each in review.findings}) == 2
