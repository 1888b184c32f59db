"""Which running pods must move when their node is drained."""

import pytest
import yaml

from bot.clusters.assembly import assemble
from bot.clusters.formats import read_inventories
from bot.clusters.inventory import File
from bot.clusters.snapshot import snapshot
from bot.placement.match.drain import drain


def read(text):
    return read_inventories([File("nodes.yaml", lambda _: text.encode())])


@pytest.mark.parametrize(("kind", "moved"), [("ReplicaSet", 1), ("DaemonSet", 0)])
def test_a_pod_on_every_node_moves_unless_it_is_a_daemon_sets(kind, moved):
    nodes = [{"kind": "Node", "metadata": {"name": name, "labels": {"name": name}}} for name in "ab"]
    metadata = {"namespace": "apps", "ownerReferences": [{"kind": kind, "name": "web"}]}
    pods = [{"kind": "Pod", "metadata": {"name": name, **metadata}, "spec": {"nodeName": name}} for name in "ab"]
    written = snapshot(read(yaml.safe_dump_all(nodes + pods)), with_pods=True)
    assert len(drain(assemble("home", read(written)), ["a"]).moved) == moved
