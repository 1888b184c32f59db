"""The sources that nothing else in the repository deploys. Nothing is built to find them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.git.tree import glob_matches, is_within, join
from bot.render.context import Context
from bot.render.manifests.files import failure_of
from bot.render.manifests.objects import Manifest, written_in
from bot.render.overlay.layout import Layout
from bot.sources.gitops.deployed import Deployed, Site
from bot.sources.gitops.estate import Estate, Makers
from bot.sources.gitops.folder import Folder
from bot.sources.gitops.notice import Notice
from bot.sources.gitops.survey import Survey
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_text


def discover(context: Context, found: Survey, makers: Makers) -> Sequence[Deployed]:
    return Estate(context, found, makers, _roots).roots


def _roots(estate: Estate) -> list[Deployed]:
    context = estate.context
    layouts = [Layout.of(context, join(file, "..")) for file in estate.repository.survey.kustomizations]
    layouts = [each for each in layouts if "fluxcd" not in as_text(each.top.data.get("apiVersion"))]
    included = {file for each in layouts for file in each.files if file != each.top.file}
    declared = list(_declared(estate, included))
    folders = [each for each in declared if isinstance(each, Folder)]
    deployers: dict[str, list[Folder]] = {}
    for folder in folders:
        for file in folder.layout.files:
            deployers.setdefault(file, []).append(folder)
    managed = [
        (each.folder, join(each.manifest.file, ".."))
        for each in folders
        if each.folder and each.manifest and "fluxcd" in each.manifest.group
    ]
    listed = [join(pattern, "**") for cluster in context.config.clusters for pattern in cluster.paths]

    def is_dormant(file: str) -> bool:
        """In a folder that Flux applies, what no kustomization lists is switched off, or a test's fixture."""
        return any(is_within(file, folder) and declared_in != join(file, "..") for folder, declared_in in managed)

    def is_root(source: Deployed) -> bool:
        file = source.manifest.file if source.manifest else ""
        if others := deployers.get(file):
            # It may be deployed by what it deploys itself, as Flux's own is.
            own = source.layout.files if isinstance(source, Folder) else ()
            return all(each.manifest and each.manifest.file in own for each in others)
        return file not in included and not is_dormant(file)

    overlays = [
        Folder(Site(estate, None, plan.folder), plan.folder or ".", None, plan.folder)
        for plan in (each.top for each in layouts)
        if plan.data.get("kind") != "Component"
        and not (plan.file in included or plan.file in deployers)
        and (not is_dormant(plan.file) or any(glob_matches(each, plan.folder) for each in listed))
    ]
    roots = list(filter(is_root, declared))
    # The object that bootstraps a cluster often has a copy among those that it deploys.
    own = {(each.label, each.folder): each for each in roots if each.manifest and each.manifest.file in deployers}
    return _named_apart(
        [*(each for each in roots if own.get((each.label, each.folder), each) is each), *overlays], estate
    )


def _declared(estate: Estate, included: set[str]) -> Iterator[Deployed]:
    """What each Flux or Argo CD object would deploy if it were applied as it is written."""
    tree = estate.context.tree
    for file in estate.repository.survey.declarations:
        site = Site(estate, None, join(file, "..").removesuffix("flux-system").rstrip("/"))
        for manifest in written_in(tree, file):
            if not estate.repository.deploys(manifest) or (
                file in included and not estate.repository.is_parent(manifest)
            ):
                continue
            if manifest.raw:
                yield from estate.make(manifest, site) if manifest.name and "{{" not in manifest.name else ()
            elif "{{" not in manifest.text and "{%" not in manifest.text:
                yield from _broken(estate, manifest, site)


def _broken(estate: Estate, manifest: Manifest, site: Site) -> Iterator[Deployed]:
    tree, file = estate.context.tree, manifest.file
    try:
        yamlio.compose_all(yamlio.decode(tree.read(file), file), file)
    except FileError as error:
        for source in estate.make(manifest, site):
            yield Notice(site, source.label, manifest, failure_of(tree, error))


def _named_apart(roots: list[Deployed], estate: Estate) -> list[Deployed]:
    """Two clusters run objects of the same names. Where that can be, a name says which root it is under."""
    labels = Counter(each.label for each in roots)
    neighbours = Counter((each.label, each.site.scope) for each in roots)
    crowded = {scope for (_, scope), count in neighbours.items() if count > 1}
    for root in roots:
        if root.manifest and root.site.scope in crowded:  # a file for each cluster, in one folder
            root.place(root.site._replace(scope=root.manifest.file.rpartition(".")[0]))
    parents = [each for each in roots if isinstance(each, Folder) and (each.nests or _has_releases(each, estate))]
    scopes = {each.site.scope for each in parents}
    taken = set(estate.repository.charts)
    for root in roots:
        if labels[root.label] > 1 or (len(scopes) > 1 and root in parents):
            root.place(root.site._replace(suffix=f" in {root.site.scope or '.'}"))
        if root.name in taken:
            root.name = root.identity = f"{root.name} {f'#{len(taken)}' if root.manifest else '(Kustomize)'}"
        taken.add(root.name)
    return roots


def _has_releases(folder: Folder, estate: Estate) -> bool:
    files = estate.repository.declarations.intersection(folder.layout.resources)
    return any(estate.repository.deploys(each) for file in files for each in written_in(estate.context.tree, file))
