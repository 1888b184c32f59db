"""Look at the repository, and write a commented .placement.yaml with what is in it."""

import argparse
import json
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bot.clusters.discovery import Found, find_clusters, find_nomad_clusters
from bot.config import NAME, Config
from bot.git import Repository, Tree
from bot.git.tree import glob_matches, is_within
from bot.render.manifests.files import KUSTOMIZATION_NAMES
from bot.report.progress import progress
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.scan import is_sample, scan_manifests
from bot.sources.job_files import find_job_files
from bot.sources.private_charts import private_charts
from bot.sources.sites import find_sites
from bot.support.atomic import replace_all
from bot.support.errors import UserError

_SHOWN = 30
_SHARED = ("base", "common", "shared", "components", "templates")
_NO_CLUSTERS = """\
# Without a cluster, charts are checked for portability only. To match them against real nodes, run
# `placement-bot snapshot -o clusters/home.yaml` and list the file:
# clusters:
#   home: {home: true, nodes: clusters/home.yaml}
#   cloud: {preset: eks}
"""
_WITHOUT_INVENTORY = """\
# A cluster without an inventory is matched against no node. Give it the `nodes` or `pools` that are its own:
# `placement-bot snapshot -o clusters/NAME.yaml` writes them.
"""
_JOBS = """\
# Every Nomad job file is reviewed, new ones too; {count} found. A variable without a default is unknown until
# it is given here:
# nomad:
#   - {{path: {path}, var_files: [vars/home.hcl], vars: {{datacenter: dc1}}}}
"""
_NO_NOMAD_CLUSTER = """\
# Without a cluster, job files are only parsed and compared. To match them against real nodes, run
# `placement-bot snapshot --nomad -o clusters/home.json` and list the file:
# clusters:
#   home: {home: true, nodes: clusters/home.json}
"""
_POLICY = """\
# portable_labels: [example.com/*]    # labels that all your clusters have
# rules: {deprecated-label: off}      # off, note, warning or error
# fail_on: error                      # the least severity that fails the check, or never
# push: [main]                        # also review direct pushes to these branches
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repo", type=Path, default=Path(), metavar="DIR", help="default: the current directory")
    parser.add_argument("--force", action="store_true", help=f"replace an existing {NAME}")
    parser.add_argument("--stdout", action="store_true", help="print it instead")


def run(arguments: argparse.Namespace) -> int:
    repository = Repository(arguments.repo)
    with progress(sys.stderr):
        tree = repository.tree(None)
        charts, clusters, folders = _charts(tree), find_clusters(tree), _gitops_folders(tree)
        jobs = list(find_job_files(tree, Config()))
        clusters += _nomad_clusters(tree, jobs, clusters) if jobs else []
        text = "\n".join(_sections(tree, charts, clusters, folders, jobs))
    if arguments.stdout:
        sys.stdout.write(text)
        return 0
    if not repository.work_tree:
        raise UserError(f"{arguments.repo} has no working tree to write to; use --stdout")
    target = repository.work_tree / NAME
    if (target.is_symlink() or target.exists()) and not arguments.force:
        raise UserError(f"{target} exists; --stdout shows a new one, and --force replaces it")
    if target.is_symlink() and not tree.exists(NAME):
        raise UserError(f"{target} is a link to no file of this repository; remove it first")
    replace_all({target: text.encode()})
    counts = f"Charts: {len(charts)}. Inventories: {len(clusters)}. GitOps folders: {len(folders)}."
    print(f"Wrote {target}. {counts}" + (f" Nomad job files: {len(jobs)}." if jobs else ""))
    print("Try it with `placement-bot audit`, then commit it to opt this repository in.")
    return 0


def _nomad_clusters(tree: Tree, jobs: list[str], others: list[Found]) -> list[Found]:
    """Each runs the job files in folders of its name, or else all of them."""
    clusters = find_nomad_clusters(tree, [each.name for each in others])
    folders = sorted({posixpath.dirname(each) or each for each in jobs})
    for found in clusters:
        own = _folders_named(found.name, folders) if len(clusters) > 1 else []
        found.paths = own or _outermost(each.partition("/")[0] for each in folders)
    return clusters


def _folders_named(name: str, folders: list[str]) -> list[str]:
    own = (each.split("/") for each in folders if name in each.split("/"))
    return _outermost("/".join(steps[: steps.index(name) + 1]) for steps in own)


def _sections(
    tree: Tree, charts: list[str], clusters: list[Found], folders: list[str], jobs: list[str]
) -> Iterator[str]:
    yield "# placement-bot reviews the pull requests of a repository that has this file. Every key is optional.\n"
    if at_home := sorted(private_charts(tree).intersection(charts)) if charts else []:
        patterns = _as_globs(at_home, charts)
        entries = "".join(f"  - {{path: {_quoted(each)}, portable: false}}\n" for each in patterns)
        yield (
            "# Only this repository installs these charts, so they may use its own labels. The last entry is for all\n"
            f'# other charts, which strangers may install.\ncharts:\n{entries}  - path: "**"\n'
        )
    elif charts:
        entries = "".join(f"#   - path: {each}\n" for each in (_quoted(each or ".") for each in charts[:_SHOWN]))
        yield (
            f"# Every chart is reviewed, new ones too; {len(charts)} found. List them to review only some,\n"
            f"# or to give one `base_values`, `values` or `portable: false`.\n# charts:\n{entries}"
        )
    if folders:
        entries = "".join(f"#   {each}\n" for each in map(_quoted, _outermost(folders)[:_SHOWN]))
        yield f"# GitOps folders. Each is judged against the cluster whose `paths` hold it, else home:\n{entries}"
    if jobs:
        yield _JOBS.format(count=len(jobs), path=_quoted(posixpath.dirname(jobs[0]).partition("/")[0] or jobs[0]))
    whole = [each for each in clusters if not each.is_partial]
    home = next((each for each in whole if len(whole) == 1 or re.match("home|main$|prod", each.name)), None)
    names = [each.name for each in whole]
    alike = _other_clusters(names, folders) or _cluster_folders(tree, names, folders)
    others = _environments(tree, names, alike)
    if others and len(whole) == 1 and whole[0].is_shared:
        whole = [replace(whole[0], name=name, paths=paths) for name, paths in others.items()]
        home, others = next((each for each in whole if re.match("main$|prod", each.name)), None), {}
    several = folders if len(whole) + len(others) > 1 else []
    entries = "".join(_cluster(tree, each, each is home, several) for each in whole)
    for name, paths in others.items():
        entries += f"  {_quoted(name)}: {{{f'paths: {_list(paths)}' if paths else ''}}}  # no inventory was found\n"
    entries += _WITHOUT_INVENTORY if others else ""
    entries += "" if home else "# Give one `home: true`. It runs the sources that no cluster's `paths` hold.\n"
    yield f"clusters:\n{entries}" if whole or others else _NO_NOMAD_CLUSTER if jobs else _NO_CLUSTERS
    if partial := [path for each in clusters if each.is_partial for path in each.pools]:
        yield f"# NodePools are only part of a cluster. Add them beside its `nodes`:\n#     pools: {_list(partial)}\n"
    yield _POLICY


def _environments(tree: Tree, names: list[str], alike: dict[str, str]) -> dict[str, list[str]]:
    """The environments that the roots show, and each of the `alike` folders that holds none of them."""
    found = find_sites(tree, names).items()
    sites = {name: paths for name, paths in found if {name, *"/".join(paths).split("/")}.isdisjoint(names)}
    held = [path for paths in sites.values() for path in paths]
    return sites | {name: [path] for name, path in alike.items() if not any(is_within(each, path) for each in held)}


def _other_clusters(names: list[str], folders: list[str]) -> dict[str, str]:
    """The folders beside a found cluster's that are laid out as it is, by name. They must not be judged as that one."""
    inside: dict[str, set[str]] = {}
    for steps in (each.split("/") for each in folders):
        for depth in range(2, len(steps) + 1):
            inside.setdefault("/".join(steps[:depth]), set()).update(steps[depth : depth + 1])
    found = [path for path in inside if posixpath.basename(path) in names and path.count("/") == 1]
    return {
        name: path
        for path, parts in sorted(inside.items())
        for own in found
        if posixpath.dirname(path) == posixpath.dirname(own)
        and (name := posixpath.basename(path)) not in (*names, *_SHARED)
        and (parts & inside[own] or posixpath.dirname(own).startswith("cluster"))
    }


def _cluster_folders(tree: Tree, names: list[str], folders: list[str]) -> dict[str, str]:
    """The folders of `clusters/` that share a file's name with another, as in Flux's layout, less the found ones."""
    held: dict[str, set[str]] = {}
    for _, name, entry, *_ in (each.split("/") for each in tree.glob("clusters/*/**/*")):
        if name not in _SHARED and any(is_within(each, f"clusters/{name}") for each in folders):
            held.setdefault(name, set()).update({entry} - {*KUSTOMIZATION_NAMES, "README.md", "namespace.yaml"})
    alike = (name for name in sorted(held) if any(held[name] & held[other] for other in held if other != name))
    return {name: f"clusters/{name}" for name in alike if name not in names}


def _cluster(tree: Tree, found: Found, home: bool, folders: list[str]) -> str:
    paths = found.paths or _folders_named(found.name, folders)
    runs = "job files" if found.paths and not found.is_shared else "overlays and releases"
    lines = [
        f"  {_quoted(found.name)}:",
        "    home: true" if home else "",
        f"    nodes: {_list(found.nodes)}  # as observed" if found.nodes else "",
        f"    pools: {_list(found.pools, tree.glob('**/nodes/**'))}  # as declared" if found.pools else "",
        "    partial: true  # these files may leave nodes out; remove this if they do not" if found.has_gaps else "",
        "    # State holds secrets: commit what `placement-bot snapshot --from FILE` makes of it instead."
        if any(path.endswith(".tfstate") for path in found.pools)
        else "",
        f"    paths: {_list(paths)}  # the {runs} that it runs" if paths else "",
    ]
    return "".join(f"{line}\n" for line in lines if line)


def _charts(tree: Tree) -> list[str]:
    index = ChartIndex(tree)
    return [each for each in index.directories if not (index.is_subchart(each) or index.is_library(each))]


def _gitops_folders(tree: Tree) -> list[str]:
    found = scan_manifests(tree)
    return sorted(
        {posixpath.dirname(path) or "." for path in found.kustomizations + found.declarations if not is_sample(path)}
    )


def _outermost(folders: Iterable[str]) -> list[str]:
    every = sorted(set(folders))
    return [each for each in every if not any(other != each and is_within(each, other) for other in every)]


def _as_globs(paths: Sequence[str], among: Collection[str]) -> list[str]:
    """The paths as globs. Where they are all of their type in a folder, one stands for them and for later ones."""
    found = []
    for path in paths:
        folder, name = posixpath.split(path)
        glob = posixpath.join(_escaped(folder), "*" + "".join(re.findall(r"(?:\.[a-z]\w*)+$", name)))
        matched = {each for each in among if glob_matches(glob, each)}
        is_whole = folder and len(matched) > 1 and matched <= set(paths)
        found.append(glob if is_whole else _escaped(path) or ".")
    return list(dict.fromkeys(found))


def _escaped(path: str) -> str:
    """A path is also a glob, in which these three need brackets."""
    return re.sub(r"([*?\[])", r"[\1]", path)


def _list(paths: Sequence[str], among: Collection[str] = ()) -> str:
    quoted = list(map(_quoted, _as_globs(paths, among)))
    return quoted[0] if len(quoted) == 1 else f"[{', '.join(quoted)}]"


def _quoted(text: str) -> str:
    plain = re.fullmatch(r"[A-Za-z][-\w./]*", text) and text.lower() not in "y n yes no on off true false null".split()
    return text if plain else json.dumps(text, ensure_ascii=False)
