"""Which charts of a repository nobody else installs, for `init` to propose as `portable: false`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from bot.config import Config
from bot.git import Tree
from bot.git.tree import join
from bot.model.options import Options
from bot.render.context import Context
from bot.render.manifests.files import text_of
from bot.sources.base import Source
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.scan import is_sample
from bot.sources.kinds import discover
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
    context = Context(tree, Config(charts=()), Options(offline=True), Cache(None), tree)
    read = set(_files(discover(context)))
    charts = ChartIndex.of(context).directories
    found = {
        each
        for each in charts
        if _is_wrapper(tree, each) or any(join(each, name) in read for name in ("Chart.yaml", "values.yaml"))
    }
    # In a folder of apps, the rest are installed in some way that is not read here.
    folders, private = (Counter(join(each, "..") for each in some) for some in (charts, found))
    return found | {each for each in charts if private[folder := join(each, "..")] > max(2, folders[folder] / 2)}


def _files(sources: Iterable[Source]) -> Iterator[str]:
    for source in sources:
        for variant in source.variants()[:1]:
            if not is_sample(source.anchor(variant).path):
                yield from source.files(variant)
        yield from _files(source.children())


def _is_wrapper(tree: Tree, chart: str) -> bool:
    """Whether it holds values for a remote chart, and has no version of its own that a stranger could ask for."""
    text = text_of(tree, join(chart, "Chart.yaml"))
    is_unversioned = re.search(r"""(?m)^version: *["']?(0\.0\.0|0\.0\.1|0\.1\.0|1\.0\.0)\b""", text)
    has_pods = any("containers:" in text_of(tree, each) for each in tree.glob(join(chart, "templates/**")))
    return bool(is_unversioned and re.search(r"""repository: *["']?(https?|oci)://""", text)) and not has_pods
