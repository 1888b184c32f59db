"""Why a file that no source read went unreviewed."""

from collections.abc import Iterable

from bot.config import NAME
from bot.git import Tree
from bot.git.tree import is_within, join
from bot.model.review import Skip
from bot.render.context import Context
from bot.render.manifests.files import (
    ENCRYPTED,
    MANIFESTS,
    content,
    folders_above,
    is_archived,
    is_encrypted,
    kustomization_in,
    text_of,
)
from bot.render.manifests.output import read_plain
from bot.render.overlay.layout import Layout
from bot.review.judge.coverage import Unread, is_submodule
from bot.sources.charts.index import ChartIndex
from bot.sources.flux.artifact import is_ignored
from bot.sources.gitops.scan import is_sample, scan_manifests
from bot.support.memo import memoized
from bot.support.words import code

_NAMED_ONE_BY_ONE = 10


def unread(context: Context, files: Iterable[str]) -> Unread:
    """Why each of those files, which no source read, went unreviewed. Many tests or examples are named by folder."""
    skipped, samples = list[Skip](), dict[str, list[str]]()
    listed = [pattern for cluster in context.all_clusters for pattern in cluster.paths]
    for file in files:
        if is_sample(file, listed):
            samples.setdefault(next(each for each in folders_above(file) if is_sample(f"{each}/")), []).append(file)
        elif why := _why_undeployed(context, file):
            skipped.append(Skip(file, f"it is not deployed: {why}", False))
        else:
            skipped.append(Skip(file, _why_unchecked(context, file)))
    why = "it is not deployed: no source reads it, and it lies among tests, examples, docs or archived files"
    for folder, found in samples.items():
        skipped += [Skip(each, why, False) for each in (found if len(found) <= _NAMED_ONE_BY_ONE else [folder])]
    return Unread(tuple(skipped), tuple(each.source for each in skipped if not each.unchecked))


def _chart_of(context: Context, file: str) -> str | None:
    charts = ChartIndex.of(context).directories
    return next((each for each in reversed(["", *folders_above(file)]) if each in charts), None)


def _why_undeployed(context: Context, file: str) -> str:
    """The reason, where the repository shows that the file is left out on purpose. Else the empty string."""
    tree, chart = context.tree, _chart_of(context, file)
    if chart is not None and context.config.chart(chart) is None and not ChartIndex.of(context).is_library(chart):
        return f"no source installs its chart, and `charts` in `{NAME}` leaves that out"
    if chart is not None and ChartIndex.of(context).is_starter(chart):
        return "its chart is a starter for `helm create`"
    if is_archived(file):
        return "it lies among archived files"
    if is_ignored(tree, file):
        return "`.sourceignore` leaves it out of Flux's artifact"
    own = kustomization_in(tree, join(file, ".."))
    if chart is None and own and own != file and _is_object(tree, file) and not _listed_by(context, file):
        return f"{code(own)} does not list it"
    if chart is None and (lister := _listed_by(context, file)) and not _listed_by(context, lister):
        # An app that is switched off: nothing in its folder is listed, not even the object that would deploy it.
        for folder in reversed(folders_above(lister)):
            if above := kustomization_in(tree, parent := join(folder, "..")):
                is_listed = any(is_within(each, folder) for each in Layout.of(context, parent).files)
                return "" if is_listed else f"{code(above)} lists nothing in {code(folder)}"
    return ""


def _why_unchecked(context: Context, file: str) -> str:
    tree, chart = context.tree, _chart_of(context, file)
    if is_submodule(tree, file):
        return "it is a submodule, whose files are not in this repository"
    if is_encrypted(content(tree, file)):
        return ENCRYPTED
    if chart is not None and ChartIndex.of(context).is_library(chart):
        return "no chart of this repository uses its library chart, so it was not rendered"
    if not file.endswith(MANIFESTS) or (_is_object(tree, file) and read_plain(tree, [file]).failure):
        return "no source reads it, and it is a template or a program that is not run here"
    if not _is_object(tree, file):
        return f"no source reads it. If it holds a chart's values, list it under that chart's `values` in `{NAME}`"
    if lister := _listed_by(context, file):
        return f"{code(lister)} lists it, but no source that was rendered includes that kustomization"
    return (
        f"no source that was rendered deploys it. If it is applied by hand, add it to a cluster's `paths` in `{NAME}`"
    )


def _is_object(tree: Tree, file: str) -> bool:
    return file.endswith(MANIFESTS) and "apiVersion" in text_of(tree, file)


def _listed_by(context: Context, file: str) -> str:
    return _listers(context).get(file, "")


@memoized
def _listers(context: Context) -> dict[str, str]:
    """For each file that a kustomization names, the nearest one that does."""
    plans = (Layout.of(context, join(each, "..")).top for each in scan_manifests(context.tree).kustomizations)
    return {file: plan.file for plan in plans for file in plan.copied.values()}


def is_patch(context: Context, file: str) -> bool:
    """Whether a kustomization applies the file to other objects, so that it need not be whole."""
    lister = _listed_by(context, file)
    return bool(lister) and file in Layout.of(context, join(lister, "..")).top.modifiers
