"""The examples and tables of the pages on inventories and operators."""

import argparse
import re
import shlex
import subprocess
from importlib import import_module
from pathlib import Path

import yaml

from bot.placement.cluster.entries import SECTIONS
from bot.placement.match.room import match_now
from bot.placement.read import operator_table
from bot.placement.read.operators import parts_of
from bot.support import tools
from tests.support.placing import cluster, workload

DOCS = Path(__file__).parents[2] / "docs"
INVENTORIES, OPERATORS = ((DOCS / f"{name}.md").read_text() for name in ("inventories", "operators"))


def example(page, opening):
    return re.search(rf"(?s)```yaml\n({re.escape(opening)}.*?)```", page)[1]


def test_the_example_of_a_state_has_4gi_free():
    home = cluster(example(INVENTORIES, "# clusters/home.yaml"))
    asking = (workload(f"containers: [{{resources: {{requests: {{memory: {each}}}}}}}]") for each in ("4Gi", "4097Mi"))
    assert [match_now(each, home)[0].fits for each in asking] == [["nuc-1"], []]


def test_each_key_of_the_state_is_listed():
    for name, section in SECTIONS.items():
        (keys,) = re.findall(rf"(?m)^\| `{name}`.*\| {section.kind} \| (.*) \|$", INVENTORIES)
        assert set(re.findall(r"\w+", keys)) == set(section.keys) - {"node"}


def test_the_scheduled_job_is_a_valid_workflow_with_valid_commands(repo):
    workflow = example(INVENTORIES, "# .github/workflows/inventory.yaml")
    repo.write({".github/workflows/inventory.yaml": workflow})
    done = subprocess.run([tools.install("actionlint", "1.7.12") / "actionlint"], cwd=repo.path, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    commands = [shlex.split(line) for line in re.findall(r" placement-bot (.*)", workflow)]
    assert [name for name, *_ in commands] == ["snapshot", "audit"]
    for name, *words in commands:
        parser = argparse.ArgumentParser()
        import_module(f"bot.cli.{name}").configure(parser)
        assert parser.parse_known_args(words)[1] == []


def test_each_kind_and_key_of_the_table_of_operators_is_listed():
    assert operator_table.operator_kinds() <= set(re.findall(r"\w+", OPERATORS))
    keys = {*operator_table.PartRule._fields, *operator_table.KindRule._fields}
    assert keys <= set(re.findall(r"`(\w+)`", OPERATORS))


def test_the_example_of_an_entry_finds_its_pods(tmp_path, monkeypatch):
    (tmp_path / "table.yaml").write_text(example(OPERATORS, "example.com/Queue"))
    monkeypatch.setattr(operator_table, "_FILE", tmp_path / "table.yaml")
    (entry,) = operator_table.operator_table.__wrapped__().values()
    queue = yaml.safe_load("spec: {defaults: {tolerations: [{key: a}]}, broker: {count: 3, tolerations: [{key: b}]}}")
    found = [(each.traits["replicas"], len(each.spec["tolerations"])) for each in parts_of(queue, entry)]
    assert found == [(3, 2), (1, 1)]
