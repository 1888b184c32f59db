"""The verdicts that a real Nomad 1.11 server gave on random jobs, each group alone on empty nodes."""

import json
from pathlib import Path

import pytest

from tests.support.cases import run_cli

CLUSTERS = json.loads((Path(__file__).parent / "recordings/jobs.json").read_text())


@pytest.mark.parametrize("number", range(len(CLUSTERS)))
def test_fit_gives_the_recorded_verdicts(number, tmp_path):
    cluster, nodes, expected = CLUSTERS[number], tmp_path / "nodes.json", {}
    nodes.write_text(json.dumps(cluster["nodes"]))
    if number % 2:  # a snapshot must change no verdict, unless to unknown where it withholds a value
        assert run_cli("snapshot", "--from", nodes, "-o", nodes).code == 0
    for at, job in enumerate(cluster["jobs"]):
        (tmp_path / f"{at}.hcl").write_text(job["hcl"].replace('job "app"', f'job "{at}"'))
        expected |= {f"Group/{at}.{group}": verdict for group, verdict in job["groups"].items()}

    answer = run_cli("fit", *tmp_path.glob("*.hcl"), "--nodes", nodes, "--format=json")
    found = json.loads(answer.stdout)["workloads"]
    assert sorted(each["workload"] for each in found) == sorted(expected)
    assert number % 2 or not any("unknown" in each for each in found)
    for each in found:
        recorded = expected[each["workload"]]
        if "unknown" in each:
            assert set(each["fits"]) <= set(recorded["fits"]) <= {*each["fits"], *each["may_fit"]}
            assert "`meta." in each["unknown"]
        else:
            assert {"fits": each["fits"], "placed": each["schedulable"]} == recorded
