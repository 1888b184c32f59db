"""Workloads, clusters and scenes from a line or two of YAML."""

import textwrap
from dataclasses import replace

import yaml

from bot.clusters.assembly import assemble
from bot.clusters.formats import read_inventory
from bot.clusters.inventory import File
from bot.model.facts import Facts
from bot.model.rendering import Variant
from bot.placement.match.verdict import match_nodes
from bot.placement.read.extraction import workloads_of
from bot.rules import all_rules
from bot.support.errors import FileError


def manifest(spec="{}", kind="Deployment", **fields):
    """`spec` holds the pod's placement fields, and `fields` the controller's own."""
    pod = {"containers": [{"name": "app", "image": "app:1"}], **yaml.safe_load(expanded(spec))}
    labels = {"app": "web"}
    if kind == "Pod":
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "web", "labels": labels}, "spec": pod}
    own = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}, **fields}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web"}, "spec": own}


def expanded(spec):
    """`REQUIRED` and `PREFERRED` stand for the two long field names."""
    for word in ("REQUIRED", "PREFERRED"):
        spec = spec.replace(word, f"{word.lower()}DuringSchedulingIgnoredDuringExecution")
    return textwrap.dedent(spec)


def workload(spec="{}", kind="Deployment", **fields):
    (found,) = workloads_of(manifest(spec, kind, **fields))
    return found


def inventory(text, beside=None, path="inventory.yaml"):
    """`beside` holds the other files that it names."""
    files = {path: text, **(beside or {})}

    def read(name):
        if name not in files:
            raise FileError(name, None, "no such file")
        return files[name] if isinstance(files[name], bytes) else textwrap.dedent(files[name]).encode()

    return read_inventory(File(path, read))


def cluster(*texts, beside=None, name="test", **traits):
    return replace(assemble(name, [inventory(text, beside) for text in texts]), **traits)


def observed(*nodes, **traits):
    """A cluster of nodes in the short form, with nothing inferred."""
    return cluster(f"{{observed: true, nodes: [{', '.join(nodes)}]}}", **traits)


def fits(on, selector="{}", more=""):
    """The nodes that are not known to refuse such a pod."""
    verdict = match_nodes(workload(f"{{nodeSelector: {selector}, {more}}}"), on)
    return sorted(verdict.fits + verdict.may_fit)


def facts(one, *clusters, before=None, variant="values"):
    verdicts = {(one.key, each.name): match_nodes(one, each) for each in clusters}
    return Facts(Variant(variant, bound=True), (one,), (one,), clusters, verdicts, clusters, before=before)


def faults(rule, subject):
    """Those that would be reported."""
    return [fault for fault in all_rules()[rule].check(subject) if not fault.silent]
