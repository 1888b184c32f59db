"""The manifests of small cluster repositories."""

import io
import tarfile

import yaml

from bot.support import yamlio
from tests.support.repos import START

POOL = "node.webgrip.io/pool"
# One node is a Raspberry Pi, and no test may ask a public registry about its images.
_NO_IMAGES = "rules:\n  wrong-platform: off\n"
HOME = {".placement.yaml": _NO_IMAGES + "clusters:\n  homelab: {home: true, nodes: clusters/homelab.yaml}\n"}
TWO = {".placement.yaml": HOME[".placement.yaml"] + "  staging: {nodes: clusters/staging.yaml}\n"}
THIS = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
URL = "https://git.invalid/team/cluster.git"


def manifest(api, kind, name, namespace=None, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return "---\n" + yamlio.dump({"apiVersion": api, "kind": kind, "metadata": metadata, **fields})


def deployment(name="api", **pod):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": name, "image": "a:1"}], **pod}}
    return manifest(
        "apps/v1", "Deployment", name, spec={"selector": {"matchLabels": {"app": name}}, "template": template}
    )


def pinned(pool, name="api"):
    return deployment(name, nodeSelector={POOL: pool})


def kustomization(*resources, **fields):
    return yamlio.dump({"resources": list(resources), **fields})


def pin_patch(pool, kind="Deployment", **target):
    operation = {"op": "add", "path": "/spec/template/spec/nodeSelector", "value": {POOL: pool}}
    return {"target": {"kind": kind, **target}, "patch": yamlio.dump([operation])}


def flux(name, path, **spec):
    spec = {"path": path, "sourceRef": THIS, **spec}
    return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec)


def release(name="app", **spec):
    local = {} if "chartRef" in spec else {"chart": {"spec": {"chart": "./charts/app", "sourceRef": THIS}}}
    return manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec=local | spec)


def flux_source(kind, name, namespace=None, **spec):
    return manifest("source.toolkit.fluxcd.io/v1", kind, name, namespace, spec=spec)


def oci_release(url="oci://registry.invalid/app", ref=None, name="app", **spec):
    source = flux_source("OCIRepository", name, url=url, ref=ref or {"tag": "1.0.0"})
    return source + release(name, chartRef={"kind": "OCIRepository", "name": name}, **spec)


def config_map(name, namespace=None, **data):
    return manifest("v1", "ConfigMap", name, namespace, data=data)


def application(name="app", destination="in-cluster", sources=None, **source):
    spec = {"sources": sources} if sources else {"source": {"repoURL": URL, **source}}
    spec["destination"] = {"name": destination, "namespace": "apps"}
    return manifest("argoproj.io/v1alpha1", "Application", name, spec=spec)


def chart_archive(version, pool=None, name="app"):
    """The chart of `START`, with a default selector if `pool` is given."""
    files = {
        "Chart.yaml": yaml.safe_dump({"apiVersion": "v2", "name": name, "version": version}),
        "values.yaml": yaml.safe_dump({"nodeSelector": {POOL: pool} if pool else {}}),
        "templates/web.yaml": START["charts/app/templates/web.yaml"].replace("name: web\nspec", "name: packed\nspec"),
    }
    return packed_chart(name, files)


def packed_chart(name, files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def only(review, rule="unschedulable"):
    """The one new warning or error."""
    [finding] = [each for each in review.findings if each.status == "new" and str(each.severity) != "note"]
    assert finding.rule == rule
    return finding


def line_at(repo, finding):
    """The file and the text of the line that a finding points at."""
    path, line = finding.location
    return path, (repo.path / path).read_text().splitlines()[line - 1].strip()


def reasons(review):
    return "\n".join(each.reason for each in review.skipped)
