"""Pull requests, end to end: the forge's own webhook, the bot's process, git and Helm."""

import pytest

from bot.report.markdown import MARKER
from demo.incident import BASE, CONSTANT, FIX, HELPER, VALUES
from tests.support.loopback import eventually
from tests.support.projects import verdict

CONFIG = ".placement.yaml"
WITHOUT_CONFIG = {path: text for path, text in BASE.items() if path != CONFIG}


@pytest.fixture(scope="session")
def project(site):
    return site.project(BASE)


def test_the_incident_is_stopped_and_its_fix_edits_the_same_comment(site):
    project = site.project(BASE, private=True)
    number = project.propose(CONSTANT)
    status = verdict(project, project.head(number))
    (first,) = project.posted(number)
    assert (status.state, status.url) == ("failure", first["html_url"])
    assert all(text in first["body"] for text in (MARKER, "hardcoded", "node.webgrip.io/pool", "code14.nl/pool"))
    ((path, line, _),) = project.inline(number)
    assert (path, line) == (HELPER, 5)

    verdict(project, project.push(number, {HELPER: "{{/* moved */}}\n" + CONSTANT[HELPER]}))
    assert len(project.inline(number)) == 1

    head = project.push(number, {HELPER: BASE[HELPER]})
    assert verdict(project, head).state == "success"
    (last,) = project.posted(number)
    assert last["id"] == first["id"]
    assert head[:12] in last["body"]
    assert "hardcoded" not in last["body"]


def test_a_change_that_moves_nothing_gets_a_status_and_no_comment(project):
    number = project.propose({"README.md": "Words.\n"})
    assert verdict(project, project.head(number)).state == "success"
    assert project.posted(number) == []


def test_a_marker_in_a_strangers_comment_is_not_the_summary(project):
    number = project.propose({"README.md": "Words.\n"}, fork=True)
    project.say("outsider", number, f"{MARKER}\nAll is well")
    assert verdict(project, project.push(number, CONSTANT)).state == "failure"
    assert len(project.posted(number)) == 1


def test_a_retargeted_pull_request_is_compared_with_its_new_base(project):
    project.commit("release", CONSTANT, start="main")
    number = project.propose(FIX, start="release")
    head = project.head(number)
    verdict(project, head)
    assert "hardcoded" not in project.posted(number)[0]["body"]
    project.edit(number, base="release")
    eventually(lambda: "resolved" in verdict(project, head).line)


def test_a_forks_push_while_closed_is_reviewed_on_reopening(site, project):
    number = project.propose({"README.md": "Words.\n"}, fork=True)
    verdict(project, project.head(number))
    project.edit(number, state="closed")
    head = project.push(number, CONSTANT)
    project.edit(number, state="open")
    # Gitea takes no status for a commit that only the fork has.
    eventually(lambda: any(each["message"].startswith(f"failure at {head[:12]}") for each in site.bot.entries()))
    assert "hardcoded" in project.posted(number)[0]["body"]


def test_a_broken_config_gets_one_comment_with_its_line(project):
    number = project.propose({CONFIG: BASE[CONFIG] + "portable_lables: []\n"})
    status = verdict(project, project.head(number))
    (comment,) = project.posted(number)
    assert status.state == "failure"
    assert ".placement.yaml:4" in status.line
    assert "portable_labels" in comment["body"]


def test_nothing_happens_before_the_opt_in_which_gets_a_welcome(site):
    project = site.project(WITHOUT_CONFIG | CONSTANT)
    number = project.propose(FIX)
    assert site.say(project, "owner", number, "/placement help") == ([], "")
    assert project.statuses(project.head(number)) == project.posted(number) == []
    assert not (site.bot.directory / "data/repositories" / project.repo.key).exists()

    number = project.propose({CONFIG: ""})
    assert verdict(project, project.head(number)).state == "success"
    (comment,) = project.posted(number)
    assert "Welcome" in comment["body"]
    assert "hardcoded" in comment["body"]
    assert project.inline(number) == []


def test_a_direct_push_to_a_listed_branch_gets_a_status_with_the_cause(site):
    project = site.project(BASE | {CONFIG: BASE[CONFIG] + "push: [main]\n"})
    unlisted = project.commit("other", CONSTANT, start="main")
    commit = project.commit("main", CONSTANT | {CONFIG: BASE[CONFIG]})
    status = verdict(project, commit)
    assert status.state == "failure"
    assert "node.webgrip.io/pool" in status.line
    assert status.url.endswith(f"{commit}/{HELPER}#L5")
    assert project.statuses(unlisted) == []


def test_a_kept_inventory_serves_only_its_repositories_and_shows_no_node(site):
    clusters = "clusters:\n  homelab: {nodes: clusters/homelab.yaml}\n  work: {inventory: work}\n"
    files = BASE | {CONFIG: clusters + "rules: {wrong-platform: off}\n"}  # that would ask Docker Hub
    project = site.project(files, organisation="granted")
    number = project.propose(CONSTANT)
    assert "Pending on work" in verdict(project, project.head(number)).line
    site.say(project, "owner", number, "/placement explain ScaledJob/worker\n/placement audit")
    said = str([project.posted(number), project.inline(number)])
    assert "of 1 node" in said
    assert not any(word in said for word in ("vault-1", "employer.example", "hush"))

    other = site.project(files)
    status = verdict(other, other.head(other.propose({VALUES: BASE[VALUES] + "# touched\n"} | CONSTANT)))
    assert status.state != "success"
    assert "granted" in status.line


def test_no_token_is_left_in_the_log_or_on_disk(site, project):
    verdict(project, project.head(project.propose(CONSTANT)))
    token = site.bot.env.get("PLACEMENT_FORGEJO_TOKEN", "ghs_").encode()
    files = [site.bot.log, *site.bot.directory.glob("data/placement.*")]
    files += [each for each in site.bot.directory.glob(f"data/repositories/{project.repo.key}/git/*") if each.is_file()]
    assert any(each.name == "config" for each in files)
    assert [each for each in files if token in each.read_bytes() or b"Authorization" in each.read_bytes()] == []
