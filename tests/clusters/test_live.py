"""A live inventory, from a stand-in for kubectl. `make conformance` reads real API servers."""

import json
import os
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bot.clusters import live
from bot.model.options import LiveCluster
from bot.support.cache import Cache
from bot.support.errors import ClusterUnreachable
from tests.support.cases import run_cli
from tests.support.repos import rules_of

NODE = {"kind": "Node", "metadata": {"name": "vault-1", "labels": {"employer.example/pool": "hush"}}}
KUBECTL = f"""#!/bin/sh
echo "$*" >> "$0.calls"
case "$*" in
  *--request-timeout*) echo "The connection to the server localhost:8080 was refused" >&2; exit 1 ;;
  *--context=down*) echo "Unable to connect to the server: 192.0.2.1" >&2; exit 1 ;;
  *--context=silent*) exec sleep 600 ;;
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


def test_a_cluster_that_never_answers_is_out_of_reach(calls, monkeypatch):
    monkeypatch.setattr(live, "_KUBECTL_SECONDS", 0.1)
    with pytest.raises(ClusterUnreachable, match="gave no answer"):
        live.observe(LiveCluster("silent"))


def test_the_pod_trusts_a_ca_that_strict_checking_refuses(tmp_path, monkeypatch):
    """The CA has no key usage, like those of older EKS and MicroK8s clusters."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    signed = "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for flags in ("-subj /CN=ca -keyout ca.key -out ca.crt", f"-subj /CN=api -keyout api.key -out api.crt {signed}"):
        subprocess.run(f"{request} {flags}".split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "token").write_text("token")
    default = ssl.create_default_context

    def as_in_python_3_13(**settings):
        context = default(**settings)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"items": [NODE] if "/nodes" in self.path else []}).encode())

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "api.crt", tmp_path / "api.key")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.server_port))
        try:
            assert [each.name for each in live.observe(LiveCluster(account=str(tmp_path))).nodes] == ["vault-1"]
        finally:
            server.shutdown()
