"""The inventories of releases 0.2 and 0.3. Each part of them still decides a verdict."""

import json
from pathlib import Path

import pytest

from bot.cli import main
from tests.support.placing import manifest

RELEASED = Path(__file__).parents[1] / "released/0.2"


def container(fields):
    return f"containers: [{{name: app, image: app, {fields}}}]"


def asking(resource):
    return container(f"resources: {{limits: {{{resource}}}}}")


def verdict(name, spec, namespace, directory, capsys):
    """The nodes that take such a pod now, with `?` where that is unknown, and the rules that it breaks."""
    pod = manifest(spec, "Pod")
    pod["metadata"]["namespace"] = namespace
    (directory / "pod.json").write_text(json.dumps(pod))
    main(["fit", str(directory / "pod.json"), "--nodes", str(RELEASED / name), "--format", "json"])
    report = json.loads(capsys.readouterr().out)
    (found,) = report["workloads"]
    return found["fits"] + [f"{each}?" for each in found.get("may_fit", ())], [
        each["rule"] for each in report["findings"]
    ]


@pytest.mark.parametrize(
    ("spec", "fits", "rules"),
    [
        (asking("memory: 4Gi"), ["nuc-1", "nuc-2"], []),
        (asking("memory: 9Gi"), [], ["no-room"]),
        (asking("memory: 4Gi") + "\nruntimeClassName: kata", [], ["no-room"]),
        (asking("cpu: 3100m"), [], ["invalid-constraint"]),
        (asking("nvidia.com/gpu: 1"), [], ["invalid-constraint"]),
        (container("ports: [{containerPort: 5432, hostPort: 5432}]"), ["nuc-2"], []),
        ("volumes: [{name: data, persistentVolumeClaim: {claimName: db}}]", ["nuc-1"], []),
        ("priorityClassName: high", ["nuc-1", "nuc-2"], []),
        ("priorityClassName: low", [], ["missing-reference"]),
    ],
)
def test_the_snapshot_tells_the_clusters_state(spec, fits, rules, tmp_path, capsys):
    assert verdict("snapshot.yaml", spec, "data", tmp_path, capsys) == (fits, rules)


@pytest.mark.parametrize(
    ("name", "flags"), [("snapshot.yaml", ["--pods"]), ("nomad.json", []), ("../0.3/snapshot.yaml", [])]
)
def test_a_snapshot_of_a_snapshot_loses_nothing(name, flags, capsys):
    assert main(["snapshot", *flags, "--from", str(RELEASED / name)]) == 0
    assert capsys.readouterr().out == (RELEASED / name).read_text()


def test_the_nomad_snapshot_tells_its_nodes(tmp_path, capsys):
    needs = {
        "stick": 'constraint {\nattribute = "${meta.zigbee}"\nvalue = "true"\n}',
        "volume": 'volume "data" {\ntype = "host"\nsource = "data"\n}',
        "reserved": 'network {\nport "ssh" { static = 22 }\n}',
        "arm": 'constraint {\nattribute = "${attr.cpu.arch}"\nvalue = "arm64"\n}',
    }
    groups = "".join(
        f'group "{name}" {{\n{text}\ntask "a" {{ driver = "docker" }}\n}}\n' for name, text in needs.items()
    )
    (tmp_path / "job.hcl").write_text(f'job "a" {{\n{groups}}}\n')
    main(["fit", str(tmp_path / "job.hcl"), "--nodes", str(RELEASED / "nomad.json"), "--format", "json"])
    fits = {each["workload"]: each["fits"] for each in json.loads(capsys.readouterr().out)["workloads"]}
    assert fits == {"Group/a.stick": ["nuc-1"], "Group/a.volume": ["nuc-1"], "Group/a.reserved": [], "Group/a.arm": []}


@pytest.mark.parametrize(
    ("spec", "fits", "rules"),
    [
        ("nodeSelector: {example.com/rack: a}", ["nuc-1?"], []),
        (asking("cpu: 3"), ["nuc-1"], []),
        (asking("memory: 5Gi"), ["burst"], []),
        (container("ports: [{containerPort: 53, hostPort: 53, protocol: UDP}]"), ["burst"], []),
        ("priorityClassName: high", [], ["missing-reference"]),
    ],
)
def test_the_typed_inventory_opens_whole(spec, fits, rules, tmp_path, capsys):
    assert verdict("inventory.yaml", spec, "default", tmp_path, capsys) == (fits, rules)


@pytest.mark.parametrize(
    ("namespace", "spec", "fits", "rules"),
    [
        ("default", "{}", [], ["unschedulable"]),
        ("jobs", "{}", ["batch"], []),
        ("jobs", asking("cpu: 5"), [], ["unschedulable"]),
        ("team", "nodeSelector: {tier: batch}", ["batch?"], []),
        ("web", "{}", ["fargate-web"], []),
        ("default", "nodeSelector: {disk: ssd}\ntolerations: [{operator: Exists}]", [], ["unschedulable"]),
        ("strict", "hostPID: true\ntolerations: [{operator: Exists}]", [], ["pod-refused"]),
    ],
)
def test_the_snapshot_of_0_3_tells_what_adds_nodes_and_changes_pods(namespace, spec, fits, rules, tmp_path, capsys):
    assert verdict("../0.3/snapshot.yaml", spec, namespace, tmp_path, capsys) == (fits, rules)
