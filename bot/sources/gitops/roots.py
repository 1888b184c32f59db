"""The sources that nothing else in the repository deploys. Nothing is built to find them.

A patch file is never a root. An overlay with a Flux Kustomization for its own folder gets that one's variables.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from bot.git import Tree
from bot.git.tree import is_under, is_within, join
from bot.model.source_kinds import DEPLOYING_KINDS
from bot.render.manifests.files import MANIFESTS, failure_of, folders_above, is_archived, kustomization_in, read_yaml
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import read_plain
from bot.render.overlay.layout import Layout
from bot.sources.gitops.bare import bare_folders
from bot.sources.gitops.deployed import Deployed, Graph, GraphPosition
from bot.sources.gitops.environments import environments
from bot.sources.gitops.folder import Folder
from bot.sources.gitops.repository import written_in
from bot.sources.gitops.scan import is_sample, scan_manifests
from bot.sources.gitops.unrenderable import UnrenderableSource
from bot.support.errors import FileError
from bot.support.shapes import as_text


def find_roots(graph: Graph) -> list[Deployed]:
    context = graph.context
    layouts = [Layout.of(context, join(file, "..")) for file in graph.repository.scan.kustomizations]
    layouts = [each for each in layouts if "fluxcd" not in as_text(each.top.data.get("apiVersion"))]
    included = {file for each in layouts for file in each.files if file != each.top.file}
    resources = {file for each in layouts for file in each.resources}
    patches = {file for each in layouts for file in each.top.modifiers} - resources
    declared = list(_declared(graph, included, patches))
    listed = [pattern for cluster in context.config.clusters for pattern in cluster.paths]
    folders = [each for each in declared if isinstance(each, Folder)]
    folders = [each for each in folders if not (each.manifest and is_shelved(listed, each.manifest.file))]
    deployers = deployers_by_file(folders)
    managed = [
        (each.folder, join(each.manifest.file, ".."))
        for each in folders
        if each.folder and each.manifest and "fluxcd" in each.manifest.group
    ]

    def is_dormant(file: str) -> bool:
        """Whether a file is switched off if nothing lists it: it is archived, or in a folder that Flux applies."""
        if is_shelved(listed, file):
            return True
        return any(is_within(file, folder) and declared_in != join(file, "..") for folder, declared_in in managed)

    def deploys_its_deployers(source: Deployed) -> bool:
        """Whether it is deployed only by what it deploys itself, as Flux's own Kustomization is."""
        own = source.layout.files if isinstance(source, Folder) else ()
        return all(_file_of(each) in own for each in deployers.get(_file_of(source), ()))

    def is_root(source: Deployed) -> bool:
        file = _file_of(source)
        if others := deployers.get(file):
            # Those that deploy each other are one tree, which starts at the first of them.
            earlier = (each for each in others if _file_of(each) < file)
            return deploys_its_deployers(source) and not any(map(deploys_its_deployers, earlier))
        return file not in included and not is_dormant(file)

    overlays = [
        Folder(GraphPosition(graph, None, plan.folder), plan.folder or ".", None, plan.folder)
        for plan in (each.top for each in layouts)
        if plan.data.get("kind") != "Component"
        and not (plan.file in included or plan.file in deployers)
        and (not is_dormant(plan.file) or (is_under(listed, plan.folder) and not is_shelved(listed, plan.file)))
    ]
    roots = list(filter(is_root, declared))
    # The object that bootstraps a cluster often has a copy among those that it deploys.
    own = {(each.label, each.folder): each for each in roots if each.manifest and each.manifest.file in deployers}
    roots = [*(each for each in roots if own.get((each.label, each.folder), each) is each), *overlays]
    tree, deployed_folders = context.tree, {each.folder for each in folders}
    root_files = {each.manifest.file for each in roots if each.manifest}
    # The base branch decides for both sides, so that a first chart does not make the manifests vanish.
    has_tools = _has_tools(context.trusted)

    def is_bare(file: str) -> bool:
        """Whether nothing else deploys the file or leaves it out on purpose, and a cluster may well run it."""
        if file in included or file in deployers or is_sample(file, listed) or is_dormant(file):
            return False
        if file in root_files and read_plain(tree, [file]).rendering().workloads:
            return True  # whoever applies the root applies its neighbours too
        if has_tools and not is_under(listed, file):
            return False
        above = [each for each in ("", *folders_above(file)) if each == join(file, "..") or is_under(listed, each)]
        return not (above[-1] in deployed_folders or any(kustomization_in(tree, each) for each in above))

    json_files = (path for path in tree.files if path.endswith(".json") and path not in tree.links)
    files = dict.fromkeys(filter(is_bare, [*graph.repository.scan.manifests, *json_files]))
    reached = tree.under("") if listed and tree.links else {}
    linked = [path for path, real in reached.items() if real not in (None, path) and real not in files]
    linked = [path for path in linked if path.endswith(MANIFESTS) and is_under(listed, path) and is_bare(path)]
    return [*_named_apart(roots, graph), *environments(graph), *bare_folders(graph, [*files, *linked])]


def _has_tools(tree: Tree) -> bool:
    """Whether the repository has charts, overlays, helmfiles, or Flux or Argo CD objects. k3s takes bare manifests."""
    if any(path.rpartition("/")[2] == "Chart.yaml" for path in tree.files):
        return True
    scan = scan_manifests(tree)
    objects = (
        each for file in scan.declarations if not is_archived(file) for each in written_in(scan.manifests[file], file)
    )
    deployers = (each for each in objects if (each.group, each.kind) in DEPLOYING_KINDS and "{{" not in each.name)
    return bool(scan.kustomizations or scan.helmfiles) or any("cattle" not in each.group for each in deployers)


def _file_of(source: Deployed) -> str:
    return source.manifest.file if source.manifest else ""


def is_shelved(patterns: Iterable[str], file: str) -> bool:
    """Whether a file is archived, and no cluster's `paths` say that it runs all the same."""
    return is_archived(file) and not is_under([each for each in patterns if is_archived(f"{each}/")], file)


def deployers_by_file(folders: Iterable[Folder]) -> dict[str, list[Folder]]:
    """For each file, the Flux and Argo CD objects that deploy it."""
    found: dict[str, list[Folder]] = {}
    for folder in folders:
        for file in folder.layout.files if folder.manifest else ():
            found.setdefault(file, []).append(folder)
    return found


def _declared(graph: Graph, included: set[str], patches: set[str]) -> Iterator[Deployed]:
    """What each Flux or Argo CD object would deploy if it were applied as it is written."""
    repository, tree = graph.repository, graph.context.tree
    for manifest in filter(repository.deploys, repository.objects_in(repository.scan.declarations)):
        position = GraphPosition(graph, None, join(manifest.file, "..").removesuffix("flux-system").rstrip("/"))
        if manifest.file in patches or _is_fragment(manifest):
            continue
        if manifest.file in included and not repository.is_parent(manifest):
            continue
        if manifest.raw:
            yield from graph.make(manifest, position) if manifest.name and "{{" not in manifest.name else ()
        elif "{{" not in manifest.text and "{%" not in manifest.text:
            try:
                read_yaml(tree.read(manifest.file), manifest.file)
            except FileError as error:
                for source in graph.make(manifest, position):
                    yield UnrenderableSource(position, source.label, manifest, failure_of(tree, error))


def _is_fragment(manifest: Manifest) -> bool:
    """Whether it is a part of a Flux Kustomization, which a patch completes. A whole one names its source."""
    if manifest.kind != "Kustomization" or not manifest.raw or "sourceRef" in manifest.spec:
        return False
    return "path" not in manifest.spec or "${" in as_text(manifest.spec["path"])


def _named_apart(roots: list[Deployed], graph: Graph) -> list[Deployed]:
    """The roots with unique names. Where two clusters may run the same objects, names end in the root's folder."""
    labels = Counter(each.label for each in roots)
    neighbours = Counter((each.label, each.position.scope) for each in roots)
    crowded = {scope for (_, scope), count in neighbours.items() if count > 1}
    for root in roots:
        if root.manifest and root.position.scope in crowded:  # a file for each cluster, in one folder
            root.place(root.position._replace(scope=root.manifest.file.rpartition(".")[0]))
    parents = [each for each in roots if isinstance(each, Folder) and any(each.declarations())]
    scopes = {each.position.scope for each in parents}
    taken = set(graph.repository.charts)
    for root in roots:
        if labels[root.label] > 1 or (len(scopes) > 1 and root in parents):
            root.place(root.position._replace(suffix=f" in {root.position.scope or '.'}"))
        if root.name in taken:
            root.name = root.identity = f"{root.name} {f'#{len(taken)}' if root.manifest else '(Kustomize)'}"
        taken.add(root.name)
    return roots
