"""A quick search for Kustomize, Flux and Argo CD files, which costs a repository of charts almost nothing."""

import re
from contextlib import suppress
from typing import NamedTuple

from bot.git import Tree
from bot.render.manifests.files import KUSTOMIZATION_NAMES, content
from bot.support.errors import FileError

_CHART_PART = re.compile(r"(?:^|(?<=/))(?=(?:templates|ci|crds|tests)/|(?:Chart|requirements|values)[^/]*$)")
_DECLARES = re.compile(rb"(?:kustomize|helm)\.toolkit\.fluxcd\.io/v|argoproj\.io/v1alpha1")


class ManifestScan(NamedTuple):
    manifests: list[str]  # the YAML files that are no part of a chart
    kustomizations: list[str]
    declarations: list[str]  # those that may hold a Flux or Argo CD object which deploys something


def scan_manifests(tree: Tree) -> ManifestScan:
    charts = {path.removesuffix("Chart.yaml") for path in tree.files if path.endswith("Chart.yaml")}
    manifests = [
        path
        for path in tree.files
        if path.endswith((".yaml", ".yml", "Kustomization"))
        and not path.startswith((".github/", ".forgejo/", ".gitea/"))
        and path.partition("templates/")[0] not in charts  # most files, and quicker than the last test
        and path not in tree.links
        and not (charts and any(path[: part.start()] in charts for part in _CHART_PART.finditer(path)))
    ]
    with suppress(FileError):
        tree.read_many(manifests)  # in one exchange with git, which keeps them
    return ManifestScan(
        manifests,
        [path for path in manifests if path.rpartition("/")[2] in KUSTOMIZATION_NAMES],
        [path for path in manifests if b".io/v" in (data := content(tree, path)) and _DECLARES.search(data)],
    )
