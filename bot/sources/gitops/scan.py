"""A quick search for Kustomize, Flux and Argo CD files, which costs a repository of charts almost nothing."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bot.git import Tree
from bot.git.tree import is_under, join
from bot.model.source_kinds import DEPLOYING_APIS, HELMFILE, OVERLAY
from bot.render.manifests.files import content, is_archived, text_of
from bot.support.errors import FileError
from bot.support.memo import memoized

_CHART_PART = re.compile(r"(?:^|(?<=/))(?=(?:templates|ci|crds|tests)/|(?:Chart|requirements|values)[^/]*$)")
_RELEASES = re.compile(r"(?m)^(releases|helmfiles|bases):")
ENVIRONMENT_FOLDERS = re.compile(r"clusters|environments|envs?|sites|stages")
_TEST_ENVIRONMENT = re.compile(rf"\b({ENVIRONMENT_FOLDERS.pattern}|overlays)/test/")
_SAMPLE = re.compile(
    r"(?i)(^|/)[._]?(tests?|testdata|e2e|fixtures?|examples?|samples?|docs?|archived?|attic|deprecated|vendor|node_modules)/"
    r"|(^|/)\.(github|forgejo|gitea)/"
)


class ManifestScan(NamedTuple):
    manifests: Mapping[str, bytes]  # the YAML files that are no part of a chart, each with its content
    kustomizations: list[str]
    declarations: list[str]  # those that may hold a Flux, Argo CD or k3s object which deploys something
    helmfiles: list[str]


@memoized
def scan_manifests(tree: Tree) -> ManifestScan:
    charts = {path.removesuffix("Chart.yaml") for path in tree.files if path.endswith("Chart.yaml")}
    manifests = [
        path
        for path in tree.files
        if path.partition("templates/")[0] not in charts  # most files, and quicker than the last test
        and path.endswith((".yaml", ".yml", "Kustomization"))
        and not path.startswith((".github/", ".forgejo/", ".gitea/"))
        and path.removesuffix("Chart.yaml").removesuffix("values.yaml") not in charts
        and path not in tree.links
        and not (charts and any(path[: part.start()] in charts for part in _CHART_PART.finditer(path)))
    ]
    contents = _contents(tree, manifests)
    named = (path for path in tree.files if "helmfile" in path.lower())
    return ManifestScan(
        contents,
        [path for path in manifests if re.search(OVERLAY.files, path)],
        [path for path, data in contents.items() if any(api in data for api in DEPLOYING_APIS)],
        [path for path in named if re.search(HELMFILE.files, path) and _RELEASES.search(text_of(tree, path))],
    )


def _contents(tree: Tree, paths: list[str]) -> dict[str, bytes]:
    try:
        return dict(zip(paths, tree.read_many(paths), strict=True))
    except FileError:
        return {path: content(tree, path) for path in paths}


def is_sample(path: str, listed: Iterable[str] = ()) -> bool:
    """Whether a file lies among tests, examples, docs or archived files, which no cluster runs.

    `listed` are the folders that the config says are run. An app in one of them may well be called `docs`.
    """
    if not (_SAMPLE.search(_TEST_ENVIRONMENT.sub("", path)) or is_archived(path)):
        return False
    return not is_under([each for each in listed if not join(each, "**").startswith("*")], path)
