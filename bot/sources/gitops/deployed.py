"""A source that a cluster runs. It is bound to that cluster, and its objects may deploy more sources."""

import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from bot.config import Config
from bot.git import Changed
from bot.git.tree import is_under
from bot.model.rendering import FileRole, Patch, RenderFailure, Rendering, UnmatchedPatch, Variant
from bot.model.review import Skip, Values
from bot.render.context import Context
from bot.render.manifests.lines import locate_target
from bot.render.manifests.objects import Manifest
from bot.sources.base import Source
from bot.sources.gitops.repository import ClusterRepository
from bot.support.memo import memoized, once
from bot.support.shapes import as_map, as_text
from bot.support.words import code

_IN_CLUSTER = "kubernetes.default.svc"


class Graph(Protocol):
    """What a deployed source may ask about the others. `DeploymentGraph` implements and describes it."""

    context: Context
    repository: ClusterRepository

    @property
    def roots(self) -> Sequence["Deployed"]: ...
    def patched(self, patch: Patch) -> "Graph": ...
    def make(self, manifest: Manifest, position: "GraphPosition") -> Iterable["Deployed"]: ...
    def changed_words(self, changed: Changed) -> frozenset[str]: ...
    def deploys_otherwise(self, root: "Deployed") -> bool: ...
    def find(
        self, asker: "Deployed", kind: str, namespace: str, name: str, *, early: bool = False
    ) -> Manifest | None: ...


class GraphPosition(NamedTuple):
    """Where a source is in the deployment graph."""

    graph: Graph
    parent: "Deployed | None"
    scope: str  # the folder of its root, which tells the same names in two clusters apart
    suffix: str = ""  # the scope as part of a name, where it is needed

    @property
    def ancestors(self) -> list["Deployed"]:
        """The source that deploys this one, then the one that deploys that, and so on."""
        return self.parent.lineage if self.parent else []


class Installation(NamedTuple):
    """A chart of this repository as some source installs it."""

    chart: str
    files: frozenset[str]  # its values files are among these


class Deployed(Source):
    known_fields: ClassVar[Mapping[str, str]] = {}  # of the object that declares it, as `unknown_fields` takes them

    def __init__(self, position: GraphPosition, label: str, manifest: Manifest | None, folder: str | None) -> None:
        """`manifest` is the object that declares it, and `folder` the one in this repository that it deploys."""
        self.label, self.manifest, self.folder = label, manifest, folder
        self.graph, self.parent, self.context = position.graph, position.parent, position.graph.context
        self.repository, self.cache = position.graph.repository, self.context.cache
        self.inputs = manifest.inputs if manifest else ()
        self.lineage: list[Deployed] = [self, *position.ancestors]
        self.overridden_by: Sequence[Deployed] = ()  # sources whose objects replace its own of the same name
        # Sentences on what its declaration asks for that was not applied.
        self.gaps = list(unknown_fields(manifest.raw, self.known_fields)) if manifest else []
        self.place(position)

    def place(self, position: GraphPosition) -> None:
        """Set its position, and with that its name. A root gets its final one once all roots are known."""
        self.position = position
        self.name = self.label + position.suffix if self.manifest else self.label
        self.identity = f"{position.scope}:{self.label}" if self.manifest else self.label

    @abstractmethod
    def _render(self, overrides: Values | None) -> Rendering: ...

    def manifests(self) -> Sequence[Manifest]:
        """The objects that it applies to the cluster."""
        return ()

    def installation(self) -> Installation | None:
        return None

    def _borrowed(self) -> Sequence[str]:
        """The files that it reads besides its own, such as those of a ConfigMap that it refers to."""
        return ()

    def _consulted(self) -> Sequence[str]:
        """More files that can alter what it and its children render, though their text ends up in no output."""
        return ()

    def _is_volatile(self) -> bool:
        return False

    def _assumed(self) -> Sequence[str]:
        return self.manifest.assumed if self.manifest else ()

    def _fingerprint(self, changed: Changed) -> object:
        return None

    def _own_files(self) -> Collection[str]:
        """The files that are written for it alone, as opposed to patches that many sources share."""
        return [self.manifest.file] if self.manifest else []

    def _files(self) -> Mapping[str, FileRole]:
        return dict.fromkeys([*self._borrowed(), *self.inputs], FileRole.OVERRIDE)

    def _chart_changed(self, changed: Changed) -> bool:
        """Whether the chart that it installs changed. Any file of a chart can alter the objects that it renders."""
        return False

    def _is_affected(self, changed: Changed) -> bool:
        return not changed.isdisjoint([*self.inputs, *self._borrowed()]) or (
            self.is_parent() and any(each.is_affected(changed) for each in self.deployed_sources)
        )

    @once
    def clusters(self) -> tuple[str | None, ...]:
        return self._clusters()

    def _clusters(self) -> tuple[str | None, ...]:
        config = self.context.config
        paths = [path for path in (self.manifest.file if self.manifest else None, self.folder) if path is not None]
        holding = clusters_holding(config, paths)
        spec = self.manifest.spec if self.manifest else {}
        destination = as_text(as_map(spec, "destination").get("name") or as_map(spec, "destination").get("server"))
        # With a kubeconfig of its own, it deploys to some other cluster than its parent's.
        inherited = (None,) if spec.get("kubeConfig") else self.parent.clusters if self.parent else ()
        # What a root generates is as good as a root.
        is_root = len(self.lineage) == (2 if self.manifest and self.manifest.generator else 1)
        steps = [step for path in paths for step in reversed(re.sub(r"\.ya?ml$", "", path).split("/"))]
        return (
            tuple(each for each in holding if each in inherited)
            or holding
            or cluster_named(config, [destination, *re.split(r"[/:.]+", destination.partition(_IN_CLUSTER)[0])])
            or cluster_named(config, steps if is_root else ())
            or inherited
            or (config.home,)
        )

    @once
    def deployed_sources(self) -> list["Deployed"]:
        position, above = self.position._replace(parent=self), self.lineage
        found = {
            child.name: child
            for manifest in self.manifests()
            for child in self.graph.make(manifest, position)
            if not any(child.repeats(each) or each.is_repeated_by(child) for each in above)
        }
        return list(found.values())

    def repeats(self, ancestor: "Deployed") -> bool:
        """Whether it is that ancestor again, as when a root deploys the folder that it is written in."""
        return self.label == ancestor.label and self.folder == ancestor.folder

    def is_repeated_by(self, source: "Deployed") -> bool:
        return False

    @memoized
    def is_affected(self, changed: Changed) -> bool:
        if not self.repository.is_concerned(changed):
            return False
        if any(each._chart_changed(changed) for each in self.lineage[1:]):
            return True
        return any(each._is_affected(changed) for each in (self, *self.overridden_by)) and not self._is_superseded

    def fingerprint(self, changed: Changed) -> object:
        own = None if self.gaps else self._fingerprint(changed)
        return own and (own, self._overridden)

    def children(self) -> Sequence[Source]:
        return () if self._is_superseded else self.deployed_sources

    def variants(self) -> Sequence[Variant]:
        clusters = () if self._is_superseded else self.clusters
        return [Variant(str(each) if clusters[1:] else "", bound=True, cluster=each) for each in clusters]

    def render(self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None) -> Rendering:
        if patch:
            source = self._counterpart(self.graph.patched(patch))
            gone = Rendering(failure=RenderFailure("it is no longer deployed"))
            return source.render(variant, overrides) if source else gone
        rendering = self._render(overrides)
        return rendering._replace(
            workloads=tuple(each for each in rendering.workloads if (each.kind, each.name) not in self._overridden),
            skipped=(*rendering.skipped, *(Skip(self.name, each) for each in self.gaps)),
            unmatched_patches=tuple(filter(None, map(self._located, rendering.unmatched_patches))),
            assumed=rendering.assumed.union(*(each._assumed() for each in self.lineage)),
            is_volatile=any(each._is_volatile() for each in self.lineage),
        )

    @once
    def _overridden(self) -> set[tuple[str, str]]:
        objects = (raw for each in self.overridden_by for raw, _ in each._render(None).objects)
        return {(as_text(raw["kind"]), as_text(as_map(raw, "metadata").get("name"))) for raw in objects}

    def _located(self, patch: UnmatchedPatch) -> UnmatchedPatch | None:
        """The patch with its line. None for one that names no object and is shared, since it need not match here."""
        location = locate_target(self.context.tree, self._files(), patch.target)
        is_meant = location and (patch.target.get("name") or location.path in self._own_files())
        return patch._replace(location=location) if is_meant else None

    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        return {path: role for path, role in self._files().items() if path in self.context.tree.files}

    def files_read(self, variant: Variant) -> Collection[str]:
        own = (file for each in (self, *self.overridden_by) for file in (*each._files(), *each._consulted()))
        return [*own, *(file for each in self.lineage[1:] for file in each._consulted())]

    def namespace_of(self, stated: str) -> str:
        return stated or as_text(as_map(self.manifest.spec if self.manifest else {}, "destination").get("namespace"))

    @property
    def _is_superseded(self) -> bool:
        return self.parent is None and self.graph.deploys_otherwise(self)

    def _counterpart(self, graph: Graph) -> "Deployed | None":
        parent = self.parent and self.parent._counterpart(graph)
        peers = graph.roots if self.parent is None else parent.deployed_sources if parent else ()
        return next((each for each in peers if each.name == self.name), None)


def clusters_holding(config: Config, paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(each.name for each in config.clusters if any(is_under(each.paths, path) for path in paths))


def cluster_named(config: Config, words: Iterable[str]) -> tuple[str, ...]:
    """The first of the words that is the name of a listed cluster, if any is."""
    names = {each.name for each in config.clusters}
    return tuple(word for word in words if word in names)[:1]


def unknown_fields(data: Mapping[str, Any], known: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each field that is set and not known.

    `known` gives, for the dotted path of each map, the fields that are applied or that cannot change a pod.
    """
    for path, names in known.items():
        for key, value in as_map(data, *filter(None, path.split("."))).items():
            if value and key not in names.split():
                yield f"its field {code(f'{path}.{key}'.lstrip('.'))} was not applied"
