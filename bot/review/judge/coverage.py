"""Never a silent pass: names each file that holds a workload or a placement field and that no source read."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from bot.config import NAME
from bot.git import Tree
from bot.git.tree import SUBMODULE
from bot.model.review import Skip
from bot.placement.pod.parsing import FIELDS
from bot.render.manifests.files import MANIFESTS, content, is_encrypted, text_of
from bot.review.select.scope import Scope
from bot.sources.base import Source
from bot.sources.job_files import holds_job
from bot.support import limits
from bot.support.words import code, listed

_TEMPLATES = tuple(
    ".j2 .jinja .jinja2 .tpl .tmpl .gotmpl .template .tftpl .envsubst .erb"
    " .jsonnet .libsonnet .cue .tf .nix .pkl .k".split()
)
_PLACES_PODS = re.compile(
    rf"""(?m)(?<![\w.$-])(?:{"|".join(FIELDS)}|containers|node_selector)["']? *[:=]"""
    r"""(?! *(?:\{ *\}|\[ *\]|null|""|''))"""
    rf"""|/(?:{"|".join(FIELDS)})\b"""
    r"""|kind["']? *: *["']?(?:HelmRelease|HelmChart|HelmChartConfig|ApplicationSet|ResourceSet)\b"""
    r"""|apiVersion["']? *: *["']?(?:argoproj\.io|kustomize\.toolkit\.fluxcd\.io)/"""
)
# A schema, or a suite of helm-unittest.
_DEPLOYS_NOTHING = re.compile(r"""openAPIV3Schema|"\$schema" *:|"(?:swagger|openapi)" *:|\ntests:[\s\S]*?\basserts:""")


class Unread(NamedTuple):
    skipped: tuple[Skip, ...] = ()
    undeployed: tuple[str, ...] = ()  # the files and folders among them that are known not to be deployed


def files_read(source: Source | None) -> set[str]:
    variants = source.variants()[: limits.VARIANTS] if source else ()
    return {file for variant in variants if source for file in source.files_reviewed(variant)}


def candidates(scope: Scope) -> list[str]:
    """The changed files, or in an audit all files, that hold a workload or a placement field on either side."""
    revisions, context = scope.revisions, scope.sides.head.context
    if revisions.outputs:
        return []  # another tool has read the files
    head, base = revisions.head, revisions.base
    inventories = {file for cluster in scope.sides.head.clusters for file in cluster.files} | {context.config.path}
    return [
        path
        for path in sorted(head.files.keys() & revisions.changed if base else head.files)
        if path not in inventories
        and (is_submodule(head, path) or any(_places_pods(tree, path) for tree in (head, base) if tree))
    ]


def without_inventory(clusters: Collection[str | None], has_any: bool) -> Iterator[str]:
    """A notice if sources are bound to those clusters, which have no inventory."""
    how = f"`placement-bot init` finds declared nodes, and `placement-bot snapshot` records live ones for `{NAME}`"
    if clusters and not has_any:
        yield f"No cluster has an inventory, so no selector was matched against a node. {how}."
    elif names := listed(code(each) for each in sorted(filter(None, clusters))):
        yield f"No selector was matched against a node of {names}, for lack of an inventory. {how}."


def _places_pods(tree: Tree, path: str) -> bool:
    if holds_job(tree, path):
        return True
    if is_encrypted(content(tree, path) if path.endswith((*MANIFESTS, *_TEMPLATES, ".hcl", ".nomad")) else b""):
        return True  # for all that can be told
    if not path.endswith(MANIFESTS + _TEMPLATES) or path in tree.links:
        return False
    text = re.sub(r"\n[ \t]*#.*", "\n", "\n" + text_of(tree, path))
    # An operator's bundle holds its CustomResourceDefinitions and its Deployment.
    return any(_PLACES_PODS.search(each) and not _DEPLOYS_NOTHING.search(each) for each in text.split("\n---"))


def is_submodule(tree: Tree, path: str) -> bool:
    return tree.files[path].startswith(SUBMODULE)
