import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from bot.model.review import Fix, Location
from bot.report import FORMATS, as_json, formatted
from tests.report.reviews import BASE, HARDCODED, HEAD, HELPERS, INCIDENT, PATCH, POOL, REVIEWS, review


class Text(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


@pytest.mark.parametrize(
    ("name", "format"),
    [(name, format) for name in REVIEWS for format in FORMATS if name == "incident" or format in ("text", "markdown")],
)
def test_snapshot(name, format, snapshot, monkeypatch):
    monkeypatch.delenv("PLACEMENT_DOCS_URL", raising=False)
    assert formatted(REVIEWS[name], format, io.StringIO()) == snapshot(extension_class=Text)


def test_json_has_the_public_fields():
    document = json.loads(as_json(INCIDENT))
    assert (document["version"], document["base"], document["head"]) == (1, BASE, HEAD)
    assert {
        "id": "a1b2c3",
        "rule": "hardcoded",
        "severity": "error",
        "status": "new",
        "source": "charts/worker",
        "workload": "ScaledJob/worker",
        "clusters": ["staging"],
        "message": HARDCODED.message,
        "location": {"path": HELPERS, "line": 41},
        "fix": {"values": None, "patch": PATCH},
    }.items() <= document["findings"][1].items()
    change = {"source": "charts/worker", "workload": "ScaledJob/worker", "field": "nodeSelector"}
    assert (change | {"before": {}, "after": {POOL: "worker"}}).items() <= document["changes"][0].items()
    assert {"source", "reason"} <= document["skipped"][0].keys()


def test_advice_alone_is_no_fix():
    (finding,) = json.loads(as_json(review(HARDCODED._replace(fix=Fix(advice="Use an affinity.")))))["findings"]
    assert (finding["fix"], finding["advice"]) == (None, "Use an affinity.")


def test_json_and_text_load_no_template_engine_and_no_rules():
    script = (
        "import pickle, sys, bot.report; INCIDENT = pickle.load(sys.stdin.buffer)\n"
        "for name in 'json', 'text': bot.report.formatted(INCIDENT, name, sys.stdout)\n"
        "print(sorted({'jinja2', 'markupsafe', 'bot.rules', 'importlib.metadata'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(INCIDENT), capture_output=True)
    assert done.stdout == b"[]\n"


AWKWARD = review(
    HARDCODED._replace(location=None), HARDCODED._replace(id="b", location=Location("my chart/ü#.yaml", 1))
)


@pytest.mark.parametrize("each", [*REVIEWS.values(), review(), AWKWARD])
def test_sarif_is_valid(each, monkeypatch):
    monkeypatch.setenv("PLACEMENT_DOCS_URL", "https://docs.example/")
    schema = json.loads(Path(__file__).with_name("sarif-schema.json").read_text())
    jsonschema.validate(json.loads(formatted(each, "sarif", io.StringIO())), schema)


def test_sarif_gives_every_result_an_encoded_location():
    results = json.loads(formatted(AWKWARD, "sarif", io.StringIO()))["runs"][0]["results"]
    uris = [each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in results]
    assert uris == ["charts/worker", "my%20chart/%C3%BC%23.yaml"]


def test_sarif_raises_no_alert_for_what_was_resolved():
    results = json.loads(formatted(REVIEWS["fixed"], "sarif", io.StringIO()))["runs"][0]["results"]
    assert [(each["ruleId"], each["baselineState"]) for each in results] == [("home-only", "unchanged")]
