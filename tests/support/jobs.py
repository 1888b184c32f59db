"""Nomad jobs and nodes for tests. `make conformance` holds the tables to a real server."""

import json
import re

from tests.support.repos import Repo

CONFIG = "clusters:\n  home: {nodes: nodes.json, paths: [jobs]}\n"
FILE = "jobs/hub.nomad.hcl"


def job(job="", group="", task="", top="", name="hub", image="hub:1"):
    """A job with one group and one task. Each argument is more of that block, with `;` for a line break."""
    text = f"""{top}
job "{name}" {{
  {job}
  group "web" {{
    {group}
    task "main" {{
      driver = "docker"
      config {{ image = "{image}" }}
      {task}
    }}
  }}
}}
"""
    return re.sub(r" *; *", "\n", text)


def constraint(key, value=None, operator=None):
    settings = {"attribute": f"${{{key}}}", "operator": operator, "value": value}
    return "constraint {;" + "".join(f"{name} = {json.dumps(each)};" for name, each in settings.items() if each) + "};"


def node(name, meta=None, **fields):
    attributes = {"cpu.arch": "amd64", "consul.version": "1.20.0", "vault.version": "1.18.0", "os.signals": "SIGHUP"}
    return {
        "ID": name,
        "Name": name,
        "Datacenter": "home",
        "NodePool": "default",
        "Status": "ready",
        "Meta": meta or {},
        "Attributes": attributes,
        "Drivers": {"docker": {"Detected": True, "Healthy": True}},
        "HostVolumes": {"media": {"Path": "/srv/media"}},
        "NodeResources": {
            "Cpu": {"CpuShares": 8000, "TotalCpuCores": 4, "ReservableCpuCores": [0, 1, 2, 3]},
            "Memory": {"MemoryMB": 8192},
            "Disk": {"DiskMB": 500000},
            "Networks": [{"Mode": "host"}],
            "NodeNetworks": [{"Mode": "host", "Addresses": [{"Alias": "default", "Address": "192.0.2.1"}]}],
        },
    } | fields


NODES = [node("nuc", {"disk": "ssd"}), node("pi", {"zigbee": "true"})]


def homelab(folder, files=None, nodes=NODES):
    return Repo(
        folder / "repo", {".placement.yaml": CONFIG, "nodes.json": json.dumps(nodes), FILE: job()} | (files or {})
    )


def _template(data, more=""):
    return f'template {{; destination = "local/a"; data = "{data}"; {more}; }}'


def _port(settings):
    return f'network {{; port "http" {{; {settings}; }}; }}'


# Each update as the arguments of `job` before and after it, and whether it needs a new allocation.
UPDATES = {
    "image": ({}, {"image": "hub:2"}, True),
    "env": ({}, {"task": 'env { A = "" }'}, True),
    "job meta": ({}, {"job": 'meta { a = "1" }'}, True),
    "memory": ({}, {"task": "resources { memory = 400 }"}, True),
    "memory_max": ({}, {"task": "resources { memory_max = 900 }"}, True),
    "disk": ({}, {"group": "ephemeral_disk { size = 400 }"}, True),
    "sticky disk": ({}, {"group": "ephemeral_disk { sticky = true }"}, True),
    "user": ({}, {"task": 'user = "nobody"'}, True),
    "template": ({"task": _template("a")}, {"task": _template("b")}, True),
    "port": ({"group": _port("to = 80")}, {"group": _port("to = 81")}, True),
    "volume": ({}, {"group": 'volume "v" {; type = "host"; source = "media"; }'}, True),
    "a task more": ({}, {"group": 'task "b" {; driver = "docker"; config { image = "b" }; }'}, True),
    "logs off": ({}, {"task": "logs { disabled = true }"}, True),
    "render_templates": ({}, {"group": "restart { render_templates = true }"}, True),
    "artifact": ({}, {"task": 'artifact { source = "https://example.com/a" }'}, True),
    "identity": ({}, {"task": "identity { env = true }"}, True),
    "higher count": ({}, {"group": "count = 2"}, True),
    "meta moves to the task": ({"job": 'meta { a = "1" }'}, {"task": 'meta { a = "1" }'}, False),
    "defaults written out": ({}, {"task": "resources {; cpu = 100; memory = 300; }", "group": "count = 1"}, False),
    "default delimiter": ({"task": _template("a")}, {"task": _template("a", 'left_delimiter = "{{"')}, False),
    "default network": ({"group": _port("to = 80")}, {"group": _port('to = 80; host_network = "default"')}, False),
    "service": ({}, {"group": 'service {; name = "hub"; tags = ["a"]; }'}, False),
    "restart": ({}, {"group": "restart { attempts = 7 }"}, False),
    "update": ({}, {"group": "update { max_parallel = 2 }"}, False),
    "log size": ({}, {"task": "logs { max_files = 3 }"}, False),
    "kill_timeout": ({}, {"task": 'kill_timeout = "9s"'}, False),
    "priority": ({}, {"job": "priority = 70"}, False),
    "affinity": ({}, {"group": 'affinity {; attribute = "${meta.a}"; value = "b"; }'}, False),
    "spread": ({}, {"group": 'spread { attribute = "${node.datacenter}" }'}, False),
    "a constraint that is met": ({}, {"group": constraint("attr.cpu.arch", "amd64")}, False),
}

# The arguments of `job` for one that the server refuses outright, and a word on the line to blame.
REFUSED = {
    "an attribute without its prefix": ({"group": constraint("kernel.name", "linux")}, "kernel.name"),
    "attribute": ({"job": constraint("node.name", "pi")}, "node.name"),
    "meta under node": ({"job": constraint("node.meta.disk", "ssd")}, "node.meta.disk"),
    "operator": ({"job": constraint("meta.disk", "ssd", "equals")}, "equals"),
    "no value": ({"job": constraint("meta.disk")}, "meta.disk"),
    "is_set with a value": ({"job": constraint("meta.disk", "true", "is_set")}, "meta.disk"),
    "look-ahead": ({"job": constraint("meta.disk", "(?!hdd)", "regexp")}, "(?!hdd)"),
    "version": ({"job": constraint("meta.v", "newest", "version")}, "newest"),
    "pessimistic semver": ({"job": constraint("meta.v", "~> 1.2", "semver")}, "~> 1.2"),
    "distinct_property": ({"job": constraint("meta.disk", "0", "distinct_property")}, "meta.disk"),
    "distinct_hosts on a task": ({"task": "constraint { distinct_hosts = true }"}, "distinct_hosts"),
    "count of a system job": ({"job": 'type = "system"', "group": "count = 2"}, "count"),
}


def status_after_update(folder, nodes, before, after):
    """The status of `ineligible-nodes` in the review of that update."""
    review = homelab(folder, {FILE: before}, nodes).propose({FILE: after})
    (finding,) = review.findings
    assert finding.rule == "ineligible-nodes"
    return finding.status
