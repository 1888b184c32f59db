import re
from pathlib import Path

import pytest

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
    assert [line.rpartition(" ")[0] for line in lines[1:6] if "no node" not in line] == [
        " workload nodes a b +1",
        " Deployment/gpu in apps 0 of 3 - -",
        " Deployment/db in apps 1 of 3 yes -",
        " Deployment/any in apps 3 of 3 yes yes",
    ]
    assert lines[3] == " no node: 3 lack `g=1`"
    assert lines[-1] == "1 workload has no node on `home`"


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
        "Without `a` and `b`, 1 workload has nowhere to go on `home`; 1 workload has no node either way on `home`\n"
    )


def test_the_manuals_example_is_the_demos_map(tmp_path):
    repo = Repo(tmp_path, incident.BASE | incident.CONSTANT | incident.NEIGHBOURS)
    manual = (Path(__file__).parents[2] / "docs/map.md").read_text()
    assert f"```text\n{run_cli('map', '--repo', repo.path).stdout}```" in manual
