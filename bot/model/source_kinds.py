"""Every kind of source: how it is recognised, which module reads it, and where it names downloads."""

from typing import NamedTuple


class Download(NamedTuple):
    """The keys with which a map names a chart, a repository or a base."""

    within: str  # the key that holds the map, or a list of maps, at any depth
    url: str = ""  # empty where the entries are addresses themselves
    chart: str = ""
    version: str = ""  # dotted keys, of which the first that is set wins
    is_repository: bool = False  # the address is that of many charts


class SourceKind(NamedTuple):
    """A kind of file, given by `files`, or of Kubernetes object, given by `group` and `name`."""

    name: str
    reader: str = ""  # a module of `bot.sources`, with `discover` for files or `make` for objects
    files: str = ""  # a pattern that their paths hold
    group: str = ""
    is_parent: bool = False  # it deploys other sources, as opposed to one chart
    downloads: tuple[Download, ...] = ()


_DEPENDENCIES = (Download("dependencies", "repository", "name", "version"),)
_BASES = (Download("helmCharts", "repo", "name", "version"), *map(Download, ("resources", "bases", "components")))
_REPOSITORIES = (Download("repositories", "url", is_repository=True), Download("releases", "chart", version="version"))
_ARGO = (
    *(Download(key, "repoURL", "chart", "targetRevision") for key in ("source", "sources", "drySource")),
    Download("elements", "repoURL", "chart", "targetRevision"),
    Download("git", "repoURL"),
)
_K3S = (Download("spec", "repo", "chart", "version"), Download("spec", "chart", version="version"))
_ARTIFACT = (Download("spec", "url", version="ref.digest ref.semver ref.tag"),)
_FLUX_SOURCE = "source.toolkit.fluxcd.io"

CHART = SourceKind("chart", "charts.source", r"(^|/)(Chart|requirements)\.(yaml|lock)$", downloads=_DEPENDENCIES)
OVERLAY = SourceKind("overlay", "gitops.graph", r"(^|/)(kustomization\.ya?ml|Kustomization)$", downloads=_BASES)
HELMFILE = SourceKind("helmfile", "helmfile.source", r"(?i)helmfile.*\.(ya?ml|gotmpl)$", downloads=_REPOSITORIES)
KINDS = (
    CHART,
    OVERLAY,
    HELMFILE,
    SourceKind("job file", "job_files"),  # it can have any name
    SourceKind("Kustomization", "flux.kustomization", group="kustomize.toolkit.fluxcd.io", is_parent=True),
    SourceKind("HelmRelease", "flux.release", group="helm.toolkit.fluxcd.io"),
    SourceKind("ResourceSet", "flux.resource_set", group="fluxcd.controlplane.io", is_parent=True),
    SourceKind("Application", "argo.application", group="argoproj.io", is_parent=True, downloads=_ARGO),
    SourceKind("ApplicationSet", "argo.sets", group="argoproj.io", is_parent=True, downloads=_ARGO),
    SourceKind("HelmChart", "k3s", group="helm.cattle.io", downloads=_K3S),
    SourceKind("HelmChartConfig", "k3s", group="helm.cattle.io"),
    # These deploy nothing themselves.
    SourceKind("HelmRepository", group=_FLUX_SOURCE, downloads=(Download("spec", "url", is_repository=True),)),
    SourceKind("OCIRepository", group=_FLUX_SOURCE, downloads=_ARTIFACT),
    SourceKind("GitRepository", group=_FLUX_SOURCE, downloads=(Download("spec", "url"),)),
)

OBJECT_KINDS = {(each.group, each.name): each for each in KINDS if each.group}
DEPLOYING_KINDS = {key: each for key, each in OBJECT_KINDS.items() if each.reader}
DEPLOYING_APIS = tuple({f"{group}/v".encode() for group, _ in DEPLOYING_KINDS})  # how their `apiVersion` starts
