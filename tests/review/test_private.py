"""Nothing that only an inventory on the server tells gets into a review."""

import pytest
import yaml

from bot.model.options import Options
from bot.report import as_json
from bot.report.markdown import explanation, summary
from bot.report.verdict import status_line
from bot.review import explain
from tests.support.estates import estate, node, workload
from tests.support.repos import rules_of

SIZE = {"allocatable": {"cpu": 4, "memory": "8Gi", "pods": 9}}
MOUNTS = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
AVOIDS = [{"topologyKey": "secret.example/rack", "labelSelector": {"matchLabels": {"app": "web"}}}]
RUNNING = {"name": "secret-pod", "namespace": "apps", "labels": {"app": "secret"}}


def limits(**item):
    return {"limitRanges": [{"name": "secret-range", "namespace": "apps", "limits": [{"type": "Container", **item}]}]}


@pytest.mark.parametrize(
    ("state", "pod", "rule"),
    [
        (
            {"storageClasses": [], "claims": [{"name": "data", "namespace": "apps", "storageClassName": "secret-ssd"}]},
            MOUNTS,
            "missing-reference",
        ),
        (limits(min={"secret.example/fpga": 1}, defaultRequest={"secret.example/fpga": 0}), {}, "invalid-constraint"),
        (limits(default={"secret.example/fpga": 1}), {}, "unschedulable"),
        (limits(default={"memory": "4321Gi"}), {}, "unschedulable"),
        (
            {"runtimeClasses": [{"name": "kata", "overhead": {"secret.example/vm": 1}}]},
            {"runtimeClassName": "kata"},
            "unschedulable",
        ),
        (
            {"nodes": [node("secret", {"secret.example/rack": "a"}, pods=[RUNNING | {"antiAffinity": AVOIDS}])]},
            {},
            "no-room",
        ),
    ],
)
def test_no_format_shows_a_name_or_an_amount_from_the_inventory(tmp_path, state, pod, rule):
    (kept := tmp_path / "kept.yaml").write_text(
        yaml.safe_dump({"observed": True, "nodes": [node("secret", **SIZE)], **state})
    )
    config = {".placement.yaml": "clusters: {home: {inventory: kept, paths: [apps]}}"}
    repo = estate(tmp_path / "repo", [], [], config)
    review = repo.propose({"apps/all.yaml": yaml.safe_dump(workload("web", **pod))}, inventories={"kept": kept})
    explained = explain(repo.path, "main", "change", "web", Options(offline=True, inventories={"kept": kept}))
    shown = as_json(review) + summary(review, limit=None) + status_line(review) + explanation(explained, None)
    assert rule in rules_of(review)
    assert "secret" not in shown and "4321Gi" not in shown
