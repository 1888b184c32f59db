"""Every kind of source."""

from collections.abc import Collection, Iterable
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING

from bot.render.context import Context
from bot.sources import job_files
from bot.sources.base import Source
from bot.sources.charts.index import ChartIndex
from bot.sources.charts.source import discover as discover_charts
from bot.sources.gitops.scan import ManifestScan, scan_manifests

if TYPE_CHECKING:
    from bot.render.manifests.objects import Manifest
    from bot.sources.gitops.deployed import Deployed, GraphPosition

# For each API group and kind that deploys something, the module whose `make` gives its sources.
_MAKERS = {
    ("kustomize.toolkit.fluxcd.io", "Kustomization"): "flux.kustomization",
    ("helm.toolkit.fluxcd.io", "HelmRelease"): "flux.release",
    ("argoproj.io", "Application"): "argo.application",
    ("argoproj.io", "ApplicationSet"): "argo.sets",
    ("fluxcd.controlplane.io", "ResourceSet"): "flux.resource_set",
    ("helm.cattle.io", "HelmChart"): "k3s",
    ("helm.cattle.io", "HelmChartConfig"): "k3s",
}
_imported = cache(import_module)


def _discover_deployed(context: Context, scan: ManifestScan) -> Iterable[Source]:
    """The Kustomize, Flux and Argo CD sources, which deploy each other. A chart repository never imports them."""
    # Bare manifests count under a cluster's `paths`, and anywhere in a repository that has nothing else.
    may_be_bare = any(each.paths for each in context.config.clusters) or not ChartIndex.of(context).directories
    if not (scan.kustomizations or scan.declarations or may_be_bare):
        return ()

    from bot.sources.gitops.graph import DeploymentGraph

    return DeploymentGraph(context, scan, {kind: partial(_make, module) for kind, module in _MAKERS.items()}).roots


def _make(module: str, position: "GraphPosition", manifest: "Manifest") -> "Iterable[Deployed]":
    made: Iterable[Deployed] = _imported(f"bot.sources.{module}").make(position, manifest)
    return made


def _discover_helmfiles(context: Context, scan: ManifestScan) -> Iterable[Source]:
    if not scan.helmfiles:
        return ()

    from bot.sources.helmfile.source import discover

    return discover(context, scan.helmfiles)


def discover(context: Context, changed: Collection[str] = (), everywhere: bool = False) -> list[Source]:
    """The sources of one side. Nothing is rendered until a source is asked to.

    A job file can have any name. Opening every file would slow each review, so only the `changed` ones are, unless
    `everywhere` is set.
    """
    scan = scan_manifests(context.tree)
    return [
        *discover_charts(context),
        *_discover_deployed(context, scan),
        *_discover_helmfiles(context, scan),
        *job_files.discover(context, changed, everywhere),
    ]
