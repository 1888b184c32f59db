"""Our verdicts against those of a real Nomad server, from a real `snapshot --nomad` of it."""

import json
import uuid

import pytest

from bot.support import tools
from conformance.nomad.random_jobs import RandomJob, make_node
from conformance.nomad.server import serve, wait_for
from tests.support.cases import run_cli
from tests.support.jobs import REFUSED, UPDATES, constraint, job, node, status_after_update

CLUSTERS, JOBS = 4, 25


def nomad():
    return tools.install(*tools.ON_DEMAND["nomad"]) / "nomad"


@pytest.mark.parametrize("number", range(CLUSTERS))
def test_random_jobs_get_the_servers_verdict(number, rng, tmp_path):
    plain = number % 2 == 0  # one pool, docker everywhere, and every node ready
    nodes = [make_node(rng, index + 1, plain) for index in range(rng.randint(3, 5) if plain else rng.randint(6, 8))]
    states = [] if plain else rng.sample(["ineligible", "draining", "down"], rng.choice([1, 2, 3]))
    expected, texts = {}, {}
    with serve(nomad()) as server:
        for each, state in zip(nodes, states + ["ready"] * len(nodes), strict=False):
            server.add_node(each, state)
        server.snapshot(tmp_path / "nodes.json")
        for name in (f"job-{each}" for each in range(JOBS)):
            texts[name] = RandomJob(rng).hcl.replace('job "app"', f'job "{name}"')
            (tmp_path / name).write_text(texts[name])
            parsed = server.parse(texts[name])
            for group in parsed["TaskGroups"]:
                expected[f"Group/{name}.{group['Name']}"] = server.verdict(parsed, group, nodes)

    answer = run_cli("fit", *(tmp_path / name for name in texts), "--nodes", tmp_path / "nodes.json", "--format=json")
    ours = json.loads(answer.stdout)["workloads"]
    assert {each["workload"] for each in ours} == set(expected)
    for each in ours:
        text = texts[each["workload"].removeprefix("Group/").partition(".")[0]]
        assert {"fits": each["fits"], "placed": each["schedulable"]} == expected[each["workload"]], text


@pytest.fixture(scope="module")
def server():
    with serve(nomad()) as running:
        yield running


def running_on_an_ineligible_node(server, arguments):
    """The name of a new job, and a function that gives its text. It has an allocation on the only node that fits."""
    name = str(uuid.uuid4())
    server.add_node(node(name, {"only": name}, SecretID=str(uuid.uuid4())))

    def text(arguments):
        return job(name=name, **arguments | {"job": constraint("meta.only", name) + arguments.get("job", "")})

    server.api("jobs", {"Job": server.parse(text(arguments))})
    wait_for(lambda: server.api(f"job/{name}/allocations"))
    server.api(f"node/{name}/eligibility", {"Eligibility": "ineligible"})
    return name, text


@pytest.mark.parametrize("update", UPDATES)
def test_update_on_an_ineligible_node_is_new_when_the_server_blocks_it(update, server, tmp_path):
    before, after, needs_allocation = UPDATES[update]
    name, text = running_on_an_ineligible_node(server, before)
    plan = server.api(f"job/{name}/plan", {"Job": server.parse(text(after))})
    server.snapshot(tmp_path / "nodes.json")

    status = status_after_update(tmp_path, json.loads((tmp_path / "nodes.json").read_text()), text(before), text(after))
    assert bool(plan["FailedTGAllocs"]) == needs_allocation == (status == "new")


@pytest.mark.parametrize(("kind", "old_one"), [("service", "run"), ("system", "stop")])
def test_a_blocked_update_keeps_a_service_and_stops_a_system_job(kind, old_one, server):
    settings = {"job": f'type = "{kind}"'}
    name, text = running_on_an_ineligible_node(server, settings)
    evaluation = server.api("jobs", {"Job": server.parse(text(settings | {"image": "hub:2"}))})["EvalID"]
    wait_for(lambda: server.api(f"evaluation/{evaluation}")["Status"] == "complete")

    allocations = server.api(f"job/{name}/allocations")
    assert [(each["JobVersion"], each["DesiredStatus"]) for each in allocations] == [(0, old_one)]


@pytest.mark.parametrize("fault", REFUSED)
def test_the_server_refuses_what_we_say_it_does(fault, server):
    parsed = server.parse(job(**REFUSED[fault][0]))
    with pytest.raises(RuntimeError, match=r"(?i)validation failed|count"):
        server.api("job/hub/plan", {"Job": parsed})
