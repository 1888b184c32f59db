"""A chart is untrusted input."""

import http.server
import io
import json
import tarfile
import threading
from pathlib import Path

import pytest

from bot.report import as_json
from bot.support import limits, process
from tests.support.repos import rules_of

PRIVATE = {"charts/app/values.yaml": "nodeSelector:\n  example.com/pool: worker\n"}


@pytest.fixture
def web():
    """A server on loopback, and the paths that it was asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def packaged(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def failure(review):
    (finding,) = review.findings
    assert finding.rule == "render-failed"
    return finding.message


def test_no_schema_reference_is_fetched_and_validation_stays_on(repo, each_helm, web, jail, tmp_path):
    jail(False)
    url, asked = web
    (tmp_path / "outside.json").write_text('{"const": "outside-marker"}')
    references = {"a": {"$ref": f"{url}/a"}, "b": {"$ref": (tmp_path / "outside.json").as_uri()}}
    schema = {
        "$schema": f"{url}/meta",
        "properties": {**references, "replicas": {"$ref": "#/definitions/count"}},
        "definitions": {"count": {"type": "integer"}},
    }
    sub = {
        "sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
        "sub/values.schema.json": json.dumps(schema),
    }
    review = repo.propose(
        {
            "charts/app/values.schema.json": json.dumps(schema),
            "charts/app/charts/sub-1.0.0.tgz": packaged(sub),
            "charts/app/values.yaml": "a: 1\nb: 1\nreplicas: two\n",
        }
    )
    assert "replicas" in failure(review)
    assert asked == []
    assert "outside-marker" not in as_json(review)


def test_an_archive_cannot_write_outside_its_chart(repo, tmp_path):
    escape = f"sub/../../../../../../..{tmp_path}/escaped"
    files = {"sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n", escape: "x"}
    assert rules_of(repo.propose({"charts/app/charts/sub.tgz": packaged(files), **PRIVATE})) == ["home-only"]
    assert not (tmp_path / "escaped").exists()


def test_an_archive_that_unpacks_beyond_the_limit_is_refused(repo, monkeypatch):
    monkeypatch.setattr(limits, "CHART_BYTES", limits.MIB)
    review = repo.propose({"charts/app/charts/sub.tgz": packaged({"sub/big": "0" * 2 * limits.MIB})})
    assert "over the limit of 1 MiB" in failure(review)


def test_a_local_dependency_outside_the_repository_is_not_read(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/Chart.yaml").write_text("apiVersion: v2\nname: outside\nversion: 1.0.0\n")
    chart = 'apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: outside, repository: "file://../../../outside"}]'
    (skip,) = repo.propose({"charts/app/Chart.yaml": chart}).skipped
    assert "this repository has no chart at" in skip.reason


def test_a_renderer_inherits_nothing_of_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PLACEMENT_FORGEJO_TOKEN", "token-marker")
    monkeypatch.setenv("KUBECONFIG", "kubeconfig-marker")
    printed = process.run_confined(Path("/usr/bin/env"), [], tmp_path).stdout
    assert "KUBECONFIG=/dev/null" in printed
    assert "marker" not in printed.replace(str(tmp_path), "")


@pytest.mark.parametrize(
    ("limit", "value", "template", "cause"),
    [
        ("RENDER_SECONDS", 0.5, "{{ range until 60000 }}{{ range until 60000 }}{{ end }}{{ end }}", "of 0.5 seconds"),
        ("RENDER_OUTPUT_BYTES", limits.MIB, 'kind: X\nbig: {{ repeat 2000000 "x" }}', "limit of 1 MiB"),
        ("RENDER_SECONDS", 60, '{{ $big := repeat 3000000000 "x" }}', "MiB of memory"),
    ],
    ids=["time", "output", "memory"],
)
def test_a_render_that_exceeds_a_limit_is_stopped(repo, each_helm, monkeypatch, limit, value, template, cause):
    monkeypatch.setattr(limits, limit, value)
    review = repo.audit({"charts/app/templates/greedy.yaml": template})
    assert cause in review.unchecked[0].reason


def test_variants_beyond_the_limit_are_named_as_unchecked(repo, monkeypatch):
    monkeypatch.setattr(limits, "VARIANTS", 1)
    (skip,) = repo.propose({"charts/app/ci/a-values.yaml": "replicas: 2\n"}).unchecked
    assert "more variants than the limit of 1" in skip.reason


def test_in_the_jail_a_renderer_sees_only_its_folder_and_helm_still_works(repo, jail, tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "outside").write_text("outside-marker")
    jail(False)
    assert process.run_confined(Path("/bin/cat"), ["../outside"], tmp_path / "inside").stdout == "outside-marker"
    jail(True)
    # Where the kernel refuses namespaces, the other guards hold and reviews go on.
    seen = process.run_confined(Path("/bin/cat"), ["../outside"], tmp_path / "inside").stdout
    assert seen == ("" if process.bubblewrap() else "outside-marker")
    assert rules_of(repo.propose(PRIVATE)) == ["home-only"]
