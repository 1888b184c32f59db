"""All the deployed sources of one side, and the objects that they use from each other."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from importlib import import_module

from bot.git import Changed
from bot.git.tree import is_within
from bot.model.rendering import Patch
from bot.model.source_kinds import DEPLOYING_KINDS
from bot.render.context import Context
from bot.render.manifests.objects import Manifest
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.sources.gitops.environments import Environment
from bot.sources.gitops.folder import Folder
from bot.sources.gitops.release import Release
from bot.sources.gitops.repository import ClusterRepository
from bot.sources.gitops.roots import deployers_by_file, find_roots
from bot.sources.gitops.unrenderable import UnrenderableSource
from bot.support import limits
from bot.support.errors import UserError
from bot.support.memo import memoized, once


def discover(context: Context, changed: Collection[str], everywhere: bool) -> Sequence[Deployed]:
    """The overlays, objects and folders of bare manifests that nothing else in the repository deploys."""
    return graph_of(context).roots


@memoized
def graph_of(context: Context) -> "DeploymentGraph":
    return DeploymentGraph(context)


class DeploymentGraph:
    def __init__(self, context: Context) -> None:
        self.context, self.repository, self._made = context, ClusterRepository(context), itertools.count()

    @once
    def roots(self) -> list[Deployed]:
        return find_roots(self)

    def patched(self, patch: Patch) -> "DeploymentGraph":
        return DeploymentGraph(self.context.patched(patch))

    def make(self, manifest: Manifest, position: GraphPosition) -> Iterable[Deployed]:
        if not self.repository.deploys(manifest):
            return ()
        if next(self._made) > limits.DEPLOYED_SOURCES:
            raise UserError(f"the repository deploys more than the limit of {limits.DEPLOYED_SOURCES} sources")
        if len(position.ancestors) >= limits.NESTED_SOURCES:
            why = f"it is deployed through more than the limit of {limits.NESTED_SOURCES} other sources"
            return [UnrenderableSource(position, manifest.label, manifest, why)]
        reader = import_module(f"bot.sources.{DEPLOYING_KINDS[manifest.group, manifest.kind].reader}")
        return list(reader.make(position, manifest))

    @memoized
    def changed_words(self, changed: Changed) -> frozenset[str]:
        """The names and chart folders by which one source may refer to something that changed outside it."""
        repository, index = self.repository, ChartIndex.of(self.context)
        deployed = {file for each in self._folders for file in each.layout.files}
        loose = repository.objects_in(changed.intersection(repository.scan.manifests) - deployed)
        words = frozenset(
            [chart for chart in repository.charts if index.is_affected(chart, changed)]
            + [path for path in changed if path.endswith((".tgz", ".yaml", ".yml"))]
            + [name for folder in self._folders for name in folder.changed_names(changed)]
            + [each.name for each in loose if not repository.deploys(each)]
        )
        # A release that names a HelmChart mentions neither its chart nor its source.
        return words | {
            each.name for each in repository.written("HelmChart") if any(word in each.text for word in words)
        }

    def deploys_otherwise(self, root: Deployed) -> bool:
        """Whether something that looked like a root turns out to be deployed by another, once that is built."""
        if isinstance(root, Environment):
            # Of charts that install each other, neither gives way.
            tops = (each.lineage[-1] for each in self.installers.get(root.folder, ()) if root.is_installed_by(each))
            return any(top is not root and not self._installs(root, top) for top in tops)
        own = root.layout.files if isinstance(root, Folder) else []
        file = root.manifest.file if root.manifest else (isinstance(root, Folder) and root.layout.top.file) or own[0]
        tops = (each.lineage[-1] for each in self._deployers.get(file, ()))
        return any(top is not root and not (top.manifest and top.manifest.file in own) for top in tops)

    def _installs(self, root: Deployed, other: Deployed) -> bool:
        if not isinstance(other, Environment):
            return False
        return any(
            each.lineage[-1] is root and other.is_installed_by(each) for each in self.installers.get(other.folder, ())
        )

    @once
    def installers(self) -> Mapping[str, list[Release]]:
        """For each chart of the repository, the Applications that install it."""
        found: dict[str, list[Release]] = {}
        for each in self._in_sight:
            if isinstance(each, Release) and each.folder is not None:
                found.setdefault(each.folder, []).append(each)
        return found

    def find(self, asker: Deployed, kind: str, namespace: str, name: str, *, early: bool = False) -> Manifest | None:
        """The object that a source refers to, as its cluster has it. None if that cannot be told.

        It comes from the same Kustomization, else from another of that cluster after its patches, else from a file
        that nothing deploys.

        With `early`, the asker is not built yet, so only the roots and its ancestors' children are searched.
        """

        def among(manifests: Iterable[Manifest]) -> list[Manifest]:
            named = [each for each in manifests if each.kind == kind and name in each.text and each.name == name]
            exact = [each for each in named if each.namespace == namespace]
            return exact or [each for each in named if not (each.namespace and namespace)]

        def tiers() -> Iterator[Iterable[Manifest]]:
            yield asker.built.manifests if isinstance(asker, Folder) else ()
            yield from (each.manifests() for each in asker.lineage[1:])
            in_sight = [*self.roots, *(each for above in asker.lineage[1:] for each in above.deployed_sources)]
            others = [each for each in (in_sight if early else self._folders) if isinstance(each, Folder)]
            others = [each for each in others if each.clusters == asker.clusters and each.defines(name)]
            for is_near in (True, False):
                folders = [each for each in others if (each.position.scope == asker.position.scope) == is_near]
                yield [found for each in folders for found in (each.built.manifests if early else each.manifests())]
            written = self.repository.written(kind)
            yield [each for each in written if is_within(each.file, asker.position.scope)]
            yield written

        found = next(filter(None, map(among, tiers())), []) if name else []
        contents = [[*map(each.spec.get, ("url", "ref")), *map(each.raw.get, ("data", "stringData"))] for each in found]
        return found[0] if found and all(each == contents[0] for each in contents) else None

    @once
    def _in_sight(self) -> list[Deployed]:
        """Every deployed folder and Application, among others. Only what deploys more of those is built to tell."""
        found = list(self.roots)
        for source in found:
            found += source.deployed_sources if source.is_parent() else ()
        return found

    @once
    def _folders(self) -> list[Folder]:
        return [each for each in self._in_sight if isinstance(each, Folder)]

    @once
    def _deployers(self) -> Mapping[str, list[Folder]]:
        return deployers_by_file(self._folders)
