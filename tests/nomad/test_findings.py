"""What a review says of task groups."""

import json

import pytest

from bot.model.options import Options
from bot.nomad.constraints import holds
from bot.report.caveats import table_caveat
from bot.review import explain
from tests.support.cases import run_cli
from tests.support.jobs import FILE, UPDATES, constraint, homelab, job, node, status_after_update
from tests.support.repos import rules_of

ZIGBEE = constraint("meta.zigbee", "true")
INELIGIBLE = [node("pi", SchedulingEligibility="ineligible")]
CSI = 'volume "v" {; type = "csi"; source = "data"; }'


@pytest.mark.parametrize("update", UPDATES)
def test_only_an_update_that_needs_an_allocation_is_news_on_an_ineligible_node(update, tmp_path):
    before, after, needs_allocation = UPDATES[update]
    assert (status_after_update(tmp_path, INELIGIBLE, job(**before), job(**after)) == "new") == needs_allocation


def test_a_new_tag_beside_an_unset_variable_is_a_destructive_update(tmp_path):
    before, after = (job(top='variable "x" {}', image=f"${{var.x}}/hub:{tag}") for tag in (1, 2))
    assert status_after_update(tmp_path, INELIGIBLE, before, after) == "new"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"job": ZIGBEE}, {"group": ZIGBEE}),
        ({"job": ZIGBEE}, {"task": constraint("meta.zigbee", "true", "=="), "group": ZIGBEE}),
        ({"job": 'datacenters = ["a", "home"]'}, {"job": 'datacenters = ["home", "a"]'}),
        ({}, {"job": 'datacenters = ["*"]; node_pool = "default"', "task": "resources { memory = 400 }"}),
        ({"job": "constraint { distinct_hosts = true }"}, {"group": 'constraint { operator = "distinct_hosts" }'}),
        (
            {"job": constraint("meta.disk", "ssd, hdd", "set_contains_any")},
            {"job": constraint("meta.disk", "hdd,ssd", "set_contains_any")},
        ),
    ],
)
def test_the_same_meaning_is_no_change(before, after, tmp_path):
    assert homelab(tmp_path, {FILE: job(**before)}).propose({FILE: job(**after)}).is_quiet


@pytest.mark.parametrize(
    ("parts", "says", "line"),
    [
        ({"job": 'datacenters = ["hom"]'}, "the nodes have `home`", "datacenters"),
        ({"job": 'node_pool = "gpu"'}, "the node pool `gpu`", "node_pool"),
        ({"group": 'volume "v" {; type = "host"; source = "medai"; }'}, "the nearest is `media`", "source"),
        ({"group": 'network {; port "a" { host_network = "vpn" }; }'}, "host network `vpn`", "host_network"),
        ({"group": 'network { mode = "bridge" }'}, "network mode `bridge`", "mode"),
        ({"task": "env { memory = 9000 }; resources { memory = 9000 }"}, "a node has is 8192", "resources"),
        ({"task": 'resources {; device "gpu" {}; }'}, "1 healthy `gpu`", "device"),
        ({"task": 'service {; name = "a"; provider = "nomad"; }'}, "for its `service`", "service"),
        ({"top": 'locals { disk = "hdd" }', "job": constraint("meta.disk", "${local.disk}")}, "`ssd`", "locals"),
    ],
)
def test_a_finding_says_what_is_missing_at_the_line_that_asks_for_it(parts, says, line, tmp_path):
    (finding,) = homelab(tmp_path).propose({FILE: job(**parts)}).findings
    assert (finding.rule, says in finding.message) == ("unschedulable", True), finding.message
    assert line in job(**parts).splitlines()[finding.location.line - 1]


def test_a_finding_keeps_its_id_when_the_file_moves_and_is_resolved_by_its_fix(tmp_path):
    broken = job(constraint("meta.zigbe", "true"))
    repo = homelab(tmp_path, {FILE: broken})
    (moved,) = repo.propose({FILE: None, "jobs/home/hub.job": "# Moved.\n" + broken}).findings
    (fixed,) = repo.propose({"jobs/home/hub.job": job(ZIGBEE)}).findings
    assert (moved.status, fixed.status, moved.id) == ("existing", "resolved", fixed.id)


def test_the_comment_speaks_of_no_pod(tmp_path):
    repo = homelab(tmp_path)
    repo.write({FILE: job(constraint("meta.gpu", "true"))})
    text = run_cli("check", "--repo", repo.path, "--format=markdown").stdout
    assert "1 workload will not be placed on `home`" in text
    assert "pod" not in text.lower()


def test_groups_of_one_job_compete_for_a_static_port(tmp_path):
    port = 'network {; port "a" { static = 80 }; }'
    other = f'group "db" {{; {port}; task "t" {{ driver = "docker" }}; }}'
    review = homelab(tmp_path).propose({FILE: job(ZIGBEE + other, port)})
    assert rules_of(review) == ["replicas-dont-fit"] * 2


def test_a_csi_volume_is_named_and_is_a_gap_only_when_it_is_added(tmp_path):
    added = homelab(tmp_path / "a").propose({FILE: job(group=CSI)})
    kept = homelab(tmp_path / "b", {FILE: job(group=CSI)}).propose({FILE: job(group=CSI, image="hub:2")})
    assert (added.outcome, kept.outcome) == ("unchecked", "passed")
    assert all("CSI volumes are not checked" in each.skipped[0].reason for each in (added, kept))


def test_an_expression_that_makes_a_backtracking_engine_hang_is_answered():
    assert not holds("a" * 5000 + "b", "regexp", "^(a+)+$")


def test_explain_gives_each_constraints_line_and_each_nodes_verdict(tmp_path):
    (found,) = explain(homelab(tmp_path, {FILE: job(ZIGBEE)}).path, "main", "main", "hub.web", Options(offline=True))
    assert (found.constraints[0].text, found.constraints[0].location.line) == ("meta.zigbee = true", 4)
    assert found.clusters[0].nodes == (("nuc", False, "fails `meta.zigbee = true`", ""), ("pi", True, "", ""))


def test_an_inventory_on_the_server_shows_no_name_or_value(tmp_path):
    (tmp_path / "kept.json").write_text(json.dumps([node("secret-name", {"disk": "secret-value"})]))
    repo = homelab(tmp_path, {".placement.yaml": "clusters: {home: {inventory: kept}}"})
    review = repo.propose({FILE: job(constraint("meta.disk", "ssd"))}, inventories={"kept": tmp_path / "kept.json"})
    assert rules_of(review) == ["unschedulable"]
    assert "secret" not in repr(review)


def test_the_map_and_a_drain_cover_task_groups(tmp_path):
    repo = homelab(tmp_path, {FILE: job(ZIGBEE)})
    assert "Group/hub.web" in run_cli("map", "--repo", repo.path).stdout
    assert run_cli("audit", "--repo", repo.path, "--without=nuc").code == 0
    drained = run_cli("audit", "--repo", repo.path, "--without=pi")
    assert (drained.code, "has no node on home without pi" in drained.stdout.replace("`", "")) == (1, True)


def test_a_count_has_nomads_caveat(tmp_path):
    review = homelab(tmp_path).propose({FILE: job(ZIGBEE)})
    assert table_caveat(review.changes[0].fits, review) == "Running allocations are not checked."


@pytest.mark.parametrize(("mode", "rules"), [("single", ["replicas-dont-fit"]), ("multi", [])])
def test_a_canary_cannot_claim_a_volume_of_one_writer(tmp_path, mode, rules):
    access = "single-node-writer" if mode == "single" else "multi-node-multi-writer"
    volume = CSI.replace("}", f'access_mode = "{access}"; }}')
    repo = homelab(tmp_path, {FILE: job(group=volume)})
    assert rules_of(repo.propose({FILE: job("update { canary = 1 }", group=volume)})) == rules


def test_nomad_refuses_a_volume_for_each_allocation_beside_canaries(tmp_path):
    own = CSI.replace("}", "per_alloc = true; }")
    repo = homelab(tmp_path, {FILE: job(group=own)})
    assert rules_of(repo.propose({FILE: job(group=f"{own}; update {{ canary = 1 }}")})) == ["render-failed"]
