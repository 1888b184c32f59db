"""A live inventory, from a stand-in for kubectl. `make conformance` reads real API servers."""

import json
import os

import pytest

from bot.clusters import live
from bot.model.options import LiveCluster
from bot.support.cache import Cache
from tests.support.cases import run_cli
from tests.support.repos import rules_of

NODE = {"kind": "Node", "metadata": {"name": "vault-1", "labels": {"employer.example/pool": "hush"}}}
KUBECTL = f"""#!/bin/sh
echo "$*" >> "$0.calls"
case "$*" in
  *--context=down*) echo "Unable to connect to the server: 192.0.2.1" >&2; exit 1 ;;
  "get nodes"*) echo '{json.dumps({"items": [NODE]})}' ;;
  "get pods"*) echo "Error from server (Forbidden): pods is forbidden" >&2; exit 1 ;;
  *) echo '{{"items": []}}' ;;
esac
"""
CONFIG = {".placement.yaml": "clusters: {work: {inventory: work}}"}
CHANGE = {"charts/app/values.yaml": "nodeSelector: {kubernetes.io/os: windows}"}


@pytest.fixture
def calls(tmp_path, monkeypatch):
    (tmp_path / "kubectl").write_text(KUBECTL)
    (tmp_path / "kubectl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return lambda: (tmp_path / "kubectl.calls").read_text().count("get nodes")


def test_a_kind_that_is_forbidden_is_unknown_and_one_without_objects_is_empty(calls):
    found = live.observe(LiveCluster())
    assert "pods" not in found.entries and found.entries["storageClasses"] == []
    assert found.notes == ("Listing its pods is forbidden, so they are unknown.",)


def test_it_is_read_once_a_minute(calls, tmp_path, monkeypatch):
    cache, counts = Cache(tmp_path / "cache"), []
    for now in (600, 659, 661):
        monkeypatch.setattr(live.time, "time", lambda now=now: now)
        assert [each.name for each in live.observe(LiveCluster(), cache=cache).nodes] == ["vault-1"]
        counts.append(calls())
    assert counts == [1, 1, 2]


def test_on_the_server_it_shows_counts_only(calls, repo):
    repo.commit(CONFIG)
    review = repo.propose(CHANGE, live={"work": LiveCluster()}, restrict_hosts=True)
    assert rules_of(review) == ["unschedulable"]
    assert "0 of 1 node" in repr(review) and "vault" not in repr(review) and "hush" not in repr(review)


def test_on_the_server_a_cluster_of_the_same_name_keeps_its_file(calls, repo):
    repo.commit({".placement.yaml": "clusters: {work: {nodes: clusters/staging.yaml}}"})
    assert "0 of 2 nodes" in repr(repo.propose(CHANGE, live={"work": LiveCluster()}, restrict_hosts=True))


def test_a_cluster_out_of_reach_is_not_checked_and_keeps_its_address(calls, repo):
    repo.commit(CONFIG)
    review = repo.propose(CHANGE, live={"work": LiveCluster("down")}, restrict_hosts=True)
    assert [each.unchecked for each in review.skipped] == [True]
    assert "192.0.2.1" not in repr(review)


def test_the_command_line_needs_no_listed_cluster(calls, repo):
    repo.write(CHANGE)
    answer = run_cli("check", "--repo", repo.path, "--offline", "--context", "lab")
    assert answer.code == 1 and "Pending on `lab`" in answer.stdout
    assert run_cli("audit", "--repo", repo.path, "--context", "typo=lab").code == 2
