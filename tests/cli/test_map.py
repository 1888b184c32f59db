import re
from pathlib import Path

import pytest
import yaml

from demo import incident
from tests.support.cases import run_cli
from tests.support.estates import HOST, estate, node, workload
from tests.support.repos import Repo

NODES = [node("a", {"disk": "ssd"}), node("b"), node("c")]


def table(repo, *flags):
    answer = run_cli("map", "--repo", repo.path, "--offline", *flags)
    assert (answer.code, answer.stderr) == (0, "")
    return re.sub(" +", " ", answer.stdout)


def test_the_fewest_nodes_come_first_and_alike_nodes_share_a_column(tmp_path):
    objects = [workload("any"), workload("db", nodeSelector={"disk": "ssd"}), workload("gpu", nodeSelector={"g": "1"})]
    lines = table(estate(tmp_path, NODES, objects)).splitlines()
    assert [line.rpartition(" ")[0] for line in lines[1:7] if " node:" not in line] == [
        " workload nodes a b… (2 nodes)",
        " Deployment/gpu in apps 0 of 3 - -",
        " Deployment/db in apps 1 of 3 yes -",
        " Deployment/any in apps 3 of 3 yes yes",
    ]
    assert re.fullmatch(r" no node: 3 lack `g=1` \(apps/all.yaml:\d+\)", lines[3])
    assert lines[-1] == "1 workload has no node on `home`; 1 workload has only one node on `home`"


def test_a_chart_is_shown_on_each_cluster(tmp_path):
    printed = table(Repo(tmp_path, incident.BASE | incident.CONSTANT))
    assert re.findall(r"(?m)^(\w+): |ScaledJob/worker (\d of \d)", printed) == [
        ("homelab", ""),
        ("", "3 of 5"),
        ("staging", ""),
        ("", "0 of 4"),
    ]


def test_500_nodes_that_all_differ_fit_and_are_counted_truly(tmp_path):
    nodes = [node(f"n{at:03}", {"pool": f"p{at % 4}"}) for at in range(500)]
    pinned = [workload(f"w{at}", nodeSelector={HOST: f"n{at:03}"}) for at in range(40)]
    printed = table(estate(tmp_path, nodes, [*pinned, workload("pool", nodeSelector={"pool": "p1"})]))
    assert len(printed.splitlines()[1].split()) <= 19
    assert printed.count(" 1 of 500 ") == 40
    assert "/" not in re.search(r"125 of 500 (.*) \S+", printed)[1]  # no column mixes the pools
    assert " 1/" in printed


def test_room_is_what_the_running_pods_leave(tmp_path):
    pods = [{"name": "other", "requests": {"memory": "3Gi"}}]
    size = {"cpu": 2, "memory": "4Gi"}
    nodes = [node("a", allocatable=size, pods=pods), node("b", allocatable=size)]
    printed = table(estate(tmp_path, nodes, [workload("web", replicas=3, memory="2Gi")]))
    assert "1 of 2 - yes" in printed and "room for 2 of 3 replicas" in printed
    assert "a (2 cpu, 1Gi memory free)" in printed


def test_what_does_not_render_is_not_checked(tmp_path):
    broken = {"chart/Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n", "chart/templates/a.yaml": "{{ end }}"}
    printed = table(estate(tmp_path, NODES, [workload("web")], broken))
    assert "Not checked\n chart: it does not render" in printed
    assert printed.endswith("1 source not fully checked\n")


def test_without_an_inventory_it_says_how_to_get_one(tmp_path):
    answer = run_cli("map", "--repo", Repo(tmp_path, {"README.md": "."}).path)
    assert (answer.code, "placement-bot snapshot" in answer.stderr) == (2, True)


@pytest.mark.parametrize("command", ["map", "audit"])
def test_an_unknown_node_is_refused_with_the_nearest(tmp_path, command):
    repo = estate(tmp_path, [node("nuc-1"), node("pi-1")], [workload("web")])
    answer = run_cli(command, "--repo", repo.path, "--without", "nuc1")
    assert (answer.code, answer.stdout) == (2, "")
    assert 'no inventory has a node "nuc1"; did you mean "nuc-1"?' in answer.stderr


def test_a_drain_tells_what_loses_its_last_node_from_what_had_none(tmp_path):
    objects = [workload("any"), workload("db", nodeSelector={"disk": "ssd"}), workload("gpu", nodeSelector={"g": "1"})]
    printed = table(estate(tmp_path, NODES, objects), "--without", "a", "--without", "home/b")
    assert "db in apps 0 of 3 (was 1)" in printed and "any in apps 1 of 3 (was 3)" in printed
    assert printed.endswith(
        "Without `a` and `b`, 1 workload has nowhere to go on `home`; 1 workload has no node either way on `home`; "
        "1 workload has only one node on `home`\n"
    )


def test_a_column_is_named_after_its_pool_and_a_drain_takes_any_pool(tmp_path):
    nodes = [
        node(name, {"example.com/pool": pool}) for name, pool in zip("abcd", ("big", "big", "pi", "pi"), strict=True)
    ]
    repo = estate(tmp_path, nodes, [workload("db", nodeSelector={"example.com/pool": "big"})])
    assert " workload nodes big (2 nodes) pi (2 nodes) source" in table(repo)
    assert table(repo, "--without=big").endswith("Without `a` and `b`, 1 workload has nowhere to go on `home`\n")


def test_zero_replicas_is_no_trouble(tmp_path):
    printed = table(estate(tmp_path, NODES, [workload("off", replicas=0, nodeSelector={"g": "1"})]))
    assert "no replicas: 3 lack `g=1`" in printed and printed.endswith("Every workload that was checked has a node\n")


def test_a_drain_counts_foreign_pods_and_a_replica_that_stays(tmp_path):
    size, other = {"cpu": 2, "memory": "4Gi"}, {"name": "other", "requests": {"memory": "3Gi"}}
    nodes = [node(name, allocatable=size, pods=[other]) for name in "ab"]
    store = workload("store", "StatefulSet")
    store["spec"] |= {"replicas": 2, "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": {}}]}
    claims = [{"name": f"data-store-{at}", "namespace": "apps", "volumeName": name} for at, name in enumerate("ab")]
    on = [[{"matchExpressions": [{"key": HOST, "operator": "In", "values": [name]}]}] for name in "ab"]
    volumes = [{"name": name, "nodeSelectorTerms": terms} for name, terms in zip("ab", on, strict=True)]
    repo = estate(tmp_path, [*nodes, node("c", allocatable={"memory": "1Gi"})], [store], claims=claims, volumes=volumes)
    assert table(repo, "--without=b").endswith(
        "Without `b`, 1 workload has a replica with nowhere to go on `home`; "
        "1 running pod from outside the repository has nowhere to go\n"
    )


def test_it_gives_the_snapshots_age_and_says_what_is_not_committed(tmp_path):
    repo = estate(tmp_path, NODES, [workload("web")], taken="2026-01-31")
    assert re.search(r"The snapshot is \d+ days old, of 2026-01-31", table(repo)) and "uncommitted" not in table(repo)
    repo.write({"apps/db.yaml": yaml.safe_dump(workload("db-${SITE}"))})
    assert "This shows uncommitted edits to `apps/db.yaml`" in table(repo)
    assert "Deployment/db-(unknown)" in table(repo)
    assert "The snapshot is of today" in table(estate(tmp_path / "undated", NODES, [workload("web")]))


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        ("git@github.com:team/home.git", "https://github.com/team/home/blob/"),
        ("https://me:secret@code.example:3000/team/home", "https://code.example:3000/team/home/src/commit/"),
        ("ssh://git@code.example:2222/team/home.git", "https://code.example/team/home/src/commit/"),
        ("javascript:alert(1)", "./apps/all.yaml"),
    ],
)
def test_a_row_links_to_the_forge_without_its_password(tmp_path, remote, page):
    repo = estate(tmp_path, NODES, [workload("web")])
    repo.git("remote", "add", "origin", remote)
    printed = table(repo, "--format=html")
    assert f'href="{page}' in printed and "secret" not in printed


def test_the_manuals_example_is_the_demos_map(tmp_path):
    repo = Repo(tmp_path, incident.BASE | incident.CONSTANT | incident.NEIGHBOURS)
    manual = (Path(__file__).parents[2] / "docs/map.md").read_text()
    assert f"```text\n{run_cli('map', '--repo', repo.path).stdout}```" in manual
