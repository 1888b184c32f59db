"""Nomad's inventories: node objects, agent files and `snapshot --nomad`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from bot.clusters.assembly import assemble
from bot.clusters.loading import read_files
from bot.placement.pod.constraints import UNKNOWN
from bot.support.errors import FileError
from tests.support.cases import run_cli
from tests.support.jobs import FILE, NODES, constraint, homelab, job, node
from tests.support.repos import Repo, rules_of

AGENT = """\
name = "pi"  # a comment
client {
  enabled = true
  options { driver.raw_exec.enable = "1" }
  meta = { "usb.stick" = "zigbee", rack.row = 2 }
  host_volume "media" {
    path      = "/srv/media"
    read_only = true
  }
  memory_total_mb = 4096
  reserved { memory = 96 }
}
advertise { http = "{{ GetInterfaceIP \\"eth0\\" }}" }
"""
TEMPLATE = """\
datacenter = "{{ dc }}"
client {
  enabled = true
  meta {
    mount = {% if wan %}"false"{% else %}"true"{% endif %}
    dns = "true"
{% if usb %}
    zigbee = "true"
{% endif %}
  }
}
"""


def clients(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return assemble("home", read_files([str(folder / name) for name in files])).clients


@pytest.mark.parametrize("text", [json.dumps(NODES), "\n".join(map(json.dumps, NODES)), yaml.safe_dump(NODES)])
def test_node_objects_come_as_a_list_or_in_a_row(text, tmp_path):
    assert [each.name for each in clients(tmp_path, {"nodes": text})] == ["nuc", "pi"]


def test_nomads_list_of_nodes_has_no_meta_so_none_is_a_mismatch(tmp_path):
    listed = [{key: each[key] for key in ("ID", "Name", "Datacenter", "Status")} for each in NODES]
    review = homelab(tmp_path, nodes=listed).propose({FILE: job(constraint("meta.gpu", "true"))})
    assert review.findings == ()
    assert "snapshot --nomad" in review.notices[0]


def test_an_agent_file_is_read_with_the_settings_beside_it(tmp_path):
    files = {"pi.hcl": AGENT, "base.hcl": 'datacenter = "home"', "server.hcl": "server { enabled = true }"}
    (client,) = clients(tmp_path, files)
    assert {
        "node.datacenter": "home",
        "meta.usb.stick": "zigbee",
        "meta.rack.row": "2",
    }.items() <= client.values.items()
    assert (client.name, client.volumes, client.capacity) == ("pi", {"media": True}, {"memory": 4000})


def test_an_agent_file_may_be_json(tmp_path):
    (client,) = clients(tmp_path, {"pi.json": json.dumps({"client": [{"enabled": True, "meta": [{"a": "b"}]}]})})
    assert (client.values["meta.a"], client.values["node.datacenter"], client.is_pool) == ("b", "dc1", True)


def test_what_a_template_decides_is_unknown(tmp_path):
    (client,) = clients(tmp_path, {"nomad.hcl.j2": TEMPLATE})
    assert [client.values[key] for key in ("node.datacenter", "meta.mount", "meta.dns")] == [UNKNOWN, UNKNOWN, "true"]
    assert (client.may_have("meta.zigbee"), client.may_have("meta.gpu")) == (True, False)


def test_a_key_that_a_template_lacks_is_only_a_warning(tmp_path):
    repo = homelab(tmp_path, {".placement.yaml": "clusters: {home: {pools: a.hcl.j2}}", "a.hcl.j2": TEMPLATE})
    review = repo.propose({FILE: job(constraint("meta.gpu", "true"))})
    assert (rules_of(review), review.outcome) == (["unschedulable"], "passed")


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("pi.hcl", AGENT.partition("  options")[0], "pi.hcl:4: a block is not closed"),
        ("pi.hcl", AGENT.replace("4096", "= 4096"), "pi.hcl:10: a value is expected"),
        ("nodes.json", json.dumps([*NODES, {"Name": "a"}]), "entry 3 is no Nomad node"),
    ],
)
def test_a_broken_inventory_is_refused_with_its_place(name, text, error, tmp_path):
    with pytest.raises(FileError, match=error):
        clients(tmp_path, {name: text})


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"clusters/home.json": json.dumps(NODES)}, {"nodes": "clusters/home.json"}),
        ({"agents/pi.hcl": AGENT, "agents/consul.hcl": 'datacenter = "c"'}, {"pools": "agents/pi.hcl"}),
    ],
)
def test_init_finds_the_nodes_and_the_jobs(files, found, tmp_path):
    text = run_cli("init", "--stdout", "--repo", Repo(tmp_path, files | {FILE: job()}).path).stdout
    assert yaml.safe_load(text) == {"clusters": {"home": {"home": True, "paths": "jobs", **found}}}


@pytest.fixture
def api(monkeypatch):
    """A stand-in for the two routes that a snapshot reads. `make conformance` uses the real server."""
    private = {"Attributes": {"unique.network.ip-address": "192.0.2.7"}, "SecretID": "s3", "HTTPAddr": "192.0.2.7"}
    answers = {"/v1/nodes": [{"ID": "pi"}], "/v1/node/pi": node("pi", {"disk": "ssd", "api_token": "s3"}) | private}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["X-Nomad-Token"] == "right" else 403)
            self.end_headers()
            self.wfile.write(json.dumps(answers[self.path]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NOMAD_ADDR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NOMAD_TOKEN", "right")
        monkeypatch.delenv("NOMAD_REGION", raising=False)
        yield
        server.shutdown()


def test_a_snapshot_keeps_only_what_placement_needs(api, tmp_path):
    assert run_cli("snapshot", "--nomad", "-o", tmp_path / "nodes.json").code == 0
    text = (tmp_path / "nodes.json").read_text()
    assert json.loads(text)[0]["Meta"] == {"api_token": None, "disk": "ssd"}
    assert not [word for word in ("192.0.2", "s3", "/srv") if word in text]


def snapshot_of(folder, **fields):
    (folder / "in.json").write_text(json.dumps([node("pi", {}) | fields]))
    assert run_cli("snapshot", "--from", folder / "in.json", "-o", folder / "out.json").code == 0
    return json.loads((folder / "out.json").read_text())


SECRETS = {
    "db": "postgres://app:hunter2@db/app",
    "db_pwd": "hunter2",
    "tailscale_authkey": "abc",
    "doorPin": "1234",
    "join": "xK9fT2qL",
    "wifi": "correct-horse-battery",
    "backend": "db.internal",
    "peer": "192.0.2.7",
    "app_version": "https://app:hunter2@git/app",
}
PLAIN = {"disk": "ssd", "gpu_passthrough": "true", "rack": "r12", "zone": "eu-west-1a", "ram": "16", "spinning": "1.5"}
PLAIN |= {"tags": "ssd, gpu", "app.version": "v2.0.0-rc1"}


@pytest.mark.parametrize("section", ["Meta", "Attributes"])
def test_a_snapshot_keeps_only_plain_values_under_harmless_names(section, tmp_path):
    assert snapshot_of(tmp_path, **{section: SECRETS | PLAIN})[0][section] == dict.fromkeys(SECRETS) | PLAIN


def test_a_snapshot_keeps_the_attributes_that_nomad_finds_out(tmp_path):
    found = {"kernel.version": "6.1.0-18-amd64", "os.signals": "SIGHUP,SIGINT", "unique.hostname": "pi.example.com"}
    assert snapshot_of(tmp_path, Attributes=found)[0]["Attributes"] == found


def test_a_value_that_a_snapshot_drops_is_no_mismatch(tmp_path):
    repo = homelab(tmp_path / "repo", nodes=snapshot_of(tmp_path, Meta=SECRETS))
    assert rules_of(repo.propose({FILE: job(constraint("meta.backend", "db.internal"))})) == []
    assert rules_of(repo.propose({FILE: job(constraint("meta.frontend", "a"))})) == ["unschedulable"]


def test_a_password_in_a_broken_address_is_not_quoted(monkeypatch):
    monkeypatch.setenv("NOMAD_ADDR", "http://127.0.0.1:hunter/2@127.0.0.1:1")
    answer = run_cli("snapshot", "--nomad")
    assert (answer.code, "hunter" in answer.stderr) == (2, False)


@pytest.mark.parametrize(("name", "says"), [("NOMAD_TOKEN", "NOMAD_TOKEN needs"), ("NOMAD_ADDR", "set NOMAD_ADDR")])
def test_a_snapshot_says_which_setting_is_missing(name, says, api, monkeypatch):
    monkeypatch.delenv(name)
    answer = run_cli("snapshot", "--nomad")
    assert (answer.code, says in answer.stderr) == (2, True)
