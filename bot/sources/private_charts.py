"""Which charts of a repository nobody else installs, for `init` to propose as `portable: false`."""

import re
from collections import Counter

from bot.config import Config
from bot.git import Tree
from bot.git.tree import join
from bot.model.options import Options
from bot.render.context import Context
from bot.render.manifests.files import text_of
from bot.sources.charts.index import ChartIndex
from bot.sources.charts.source import ChartFolder
from bot.sources.gitops.graph import graph_of
from bot.sources.gitops.scan import is_sample
from bot.sources.kinds import discover
from bot.sources.neighbours import files_of
from bot.support.cache import Cache

_AUTOMATION = re.compile(
    r"^\.(github|forgejo|gitea|woodpecker|circleci|gitlab-ci|drone)|(Makefile|[Jj]ustfile|Taskfile\.ya?ml)$"
)
_PUBLISHES = re.compile(r"chart-releaser|helm-gh-pages|helm-oci-chart|helm (push|package|cm-push)\b")
_PUBLISHED = ("artifacthub-repo.yml", "cr.yaml")


def private_charts(tree: Tree) -> set[str]:
    """The charts that the repository installs or that only wrap another. None where it publishes charts."""
    if any(
        path.rpartition("/")[2] in _PUBLISHED or (_AUTOMATION.search(path) and _PUBLISHES.search(text_of(tree, path)))
        for path in tree.files
    ):
        return set()
    context = Context(tree, Config(), Options(offline=True), Cache(None), tree)
    installed = graph_of(context).installers
    read = set(files_of(each for each in discover(context) if not isinstance(each, ChartFolder)))
    charts = [each for each in ChartIndex.of(context).directories if not is_sample(f"{each}/")]
    in_use = {each for each in charts if any(join(each, name) in read for name in ("Chart.yaml", "values.yaml"))}
    found = {each for each in charts if each in installed or each in in_use or _is_wrapper(tree, each)}
    # In a folder of apps, the rest are installed in some way that is not read here.
    folders, private = (Counter(join(each, "..") for each in some) for some in (charts, found))
    return found | {each for each in charts if private[folder := join(each, "..")] > max(2, folders[folder] / 2)}


def _is_wrapper(tree: Tree, chart: str) -> bool:
    """Whether it holds values for a remote chart, and has no version of its own that a stranger could ask for."""
    text = text_of(tree, join(chart, "Chart.yaml"))
    is_unversioned = re.search(r"""(?m)^version: *["']?(0\.0\.0|0\.0\.1|0\.1\.0|1\.0\.0)\b""", text)
    has_pods = any("containers:" in text_of(tree, each) for each in tree.glob(join(chart, "templates/**")))
    return bool(is_unversioned and re.search(r"""repository: *["']?(https?|oci)://""", text)) and not has_pods
