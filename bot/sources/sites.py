"""The environments that a repository deploys to, for `init` to propose as clusters."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from bot.config import Config
from bot.git import Tree
from bot.model.options import Options
from bot.render.context import Context
from bot.sources.gitops.deployed import Deployed
from bot.sources.gitops.environments import Environment
from bot.sources.gitops.folder import Folder
from bot.sources.gitops.graph import graph_of
from bot.sources.gitops.scan import ENVIRONMENT_FOLDERS, is_sample
from bot.support.cache import Cache
from bot.support.shapes import as_map, as_text

Sites = dict[str, list[str]]  # each name with its folders. It needs none where its name binds its sources

_STAGE = re.compile(
    r"(?i)((pre|non)?-?prod(uction)?|prd|live|stag(e|ing)|stg|dev(elop(ment)?)?|test(ing)?|qa|uat|acc(eptance)?"
    r"|int(egration)?|sandbox|demo)\d*([-_].*)?"
)
_SHARED = re.compile(r"[._].*|bases?|common|shared|components|templates?|apps|infra\w*|core|system|platform|crds")


def find_sites(tree: Tree, known: Sequence[str]) -> Sites:
    """Two or more environments, or none. `known` are the clusters that have an inventory."""
    graph = graph_of(Context(tree, Config(), Options(offline=True), Cache(None), tree))
    roots = [each for each in graph.roots if not is_sample(f"{each.position.scope}/") and each.variants()]
    charts = [each for each in roots if isinstance(each, Environment) and each.variant.bound]
    found = _by_folder([each for each in roots if each.is_parent() and not isinstance(each, Environment)])
    found |= {each.variant.cluster or posixpath.basename(each.position.scope): [] for each in charts}
    if len(found) < 2:
        applications = graph.repository.written("Application")
        names = (as_text(as_map(each.spec, "destination").get("name")) for each in applications)
        found = {name: [] for name in sorted(names) if re.fullmatch(r"[\w.-]+", name) and name != "in-cluster"}
    if len(found) < 2:
        # Overlays for several stages may well share the one cluster that was found.
        found = _by_folder(roots)
        found = {} if known and found.keys().isdisjoint(known) else found
    return found if len(found) > 1 else {}


def _by_folder(roots: Sequence[Deployed]) -> Sites:
    """Each root goes by the folder that names its environment, and by more where that holds several clusters."""
    paths = ((each, tuple(each.position.scope.split("/"))) for each in roots)
    places = [(each, steps, at) for each, steps in paths if (at := _named_at(steps)) >= 0]
    whole = {steps: at for each, steps, at in places if isinstance(each, Folder) and each.applies_itself}
    crowded = Counter(steps[: at + 1] for steps, at in whole.items())
    found: Sites = {}
    for root, steps, at in places:
        is_split = crowded[steps[: at + 1]] > 1
        if is_split and steps not in whole:
            continue
        end = len(steps) if is_split else at + 1
        name = "-".join(step for step in steps[at:end] if step == steps[at] or not all(step in each for each in whole))
        folders, folder = found.setdefault(name, []), "/".join(steps[:end])
        if folder not in folders and root.repository.has(folder):
            folders.append(folder)
    return {name: folders if len(folders) == 1 else [] for name, folders in sorted(found.items())}


def _named_at(steps: Sequence[str]) -> int:
    """The position of the step of a path that names an environment, or -1."""
    below = (at + 1 for at, step in enumerate(steps[:-1]) if ENVIRONMENT_FOLDERS.fullmatch(step))
    stages = (at for at, step in enumerate(steps) if _STAGE.fullmatch(step))
    return next((at for at in (*below, *stages) if not _SHARED.fullmatch(steps[at])), -1)
