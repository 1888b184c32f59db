"""A chart that renders Applications or Flux objects. Each of its values files is the root of one environment."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from bot.git import Changed, Tree
from bot.git.tree import is_within, join
from bot.model.rendering import FileRole, Rendering, Variant
from bot.model.review import Location, Skip, Values
from bot.model.source_kinds import DEPLOYING_KINDS
from bot.placement.pod.constraints import FILLER
from bot.render.context import Context
from bot.render.manifests.documents import documents
from bot.render.manifests.files import content, text_of
from bot.render.manifests.objects import Manifest, manifests_in
from bot.sources.charts.index import ChartIndex
from bot.sources.charts.source import ChartFolder, is_reviewed
from bot.sources.gitops.deployed import Deployed, Graph, GraphPosition, Installation, clusters_holding
from bot.sources.gitops.scan import is_sample
from bot.support.cache import digest
from bot.support.errors import FileError
from bot.support.memo import memoized, once
from bot.support.words import code

_KINDS = re.compile(rf"""(?m)^kind: *["']?({"|".join(name for _, name in DEPLOYING_KINDS)})\b""".encode())
_PART = re.compile(r"templates/|Chart\.yaml$")
_WRAPPED = re.compile(rb"""name: *["']?argocd-apps\b""")  # Argo's own chart of Applications
_REQUIRED = re.compile(r"""(?<=[\s({|])required(?=\s+(?:"|`|\(print))\s+(?:"(?:[^"\\]|\\.)*"|`[^`]*`|\([^()]*\))""")


def environments(graph: Graph) -> Iterator["Environment"]:
    """A root for each bound variant of each such chart, or else for its first. Nothing is rendered."""
    context = graph.context
    listed = [pattern for cluster in context.config.clusters for pattern in cluster.paths]
    for directory in deploying_charts(context):
        if is_reviewed(context, directory) and not is_sample(join(directory, "Chart.yaml"), listed):
            chart = ChartFolder(context, directory)
            stated = [each for each in chart.variants() if each.bound and (each.files or each.inline)]
            own = [each for each in stated if not each.name.startswith("ci/")]
            yield from (Environment(graph, directory, chart, each) for each in own or chart.variants()[:1])


def deploying_charts(context: Context) -> list[str]:
    """The charts with a template for an object that deploys. What the base branch's templates hold is cached."""
    tree, trusted = context.tree, context.trusted
    charts = ChartIndex.of(context).directories
    if not charts:
        return []

    def at_tip() -> list[str]:
        paths = _templates(trusted)
        key = digest("deploying templates", _KINDS.pattern, *(path + trusted.files[path] for path in paths))
        if not (kept := context.cache.get(key)):
            context.cache.put(key, kept := json.dumps(_deploying(trusted, paths)).encode())
        return list(json.loads(kept))

    edited = [path for path in _templates(tree) if tree.files[path] != trusted.files.get(path)]
    kept = context.cache.memo.get(("deploying templates", trusted), at_tip)
    found = [*(path for path in kept if tree.files.get(path) == trusted.files[path]), *_deploying(tree, edited)]
    folders = {path[: part.start()].rstrip("/") for path in found for part in _PART.finditer(path)}
    return [each for each in charts if each in folders]


def _templates(tree: Tree) -> list[str]:
    return [path for path in tree.files if "templates/" in path or path.endswith("Chart.yaml")]


def _deploying(tree: Tree, paths: list[str]) -> list[str]:
    paths = [path for path in paths if path.endswith((".yaml", ".yml", ".tpl")) and path not in tree.links]
    try:
        contents = tree.read_many(paths)
    except FileError:
        contents = [content(tree, path) for path in paths]
    return [path for path, data in zip(paths, contents, strict=True) if _deploys(path, data)]


def _deploys(path: str, data: bytes) -> bool:
    if path.endswith("Chart.yaml"):
        return bool(_WRAPPED.search(data))
    return any(group.encode() in data for group, _ in DEPLOYING_KINDS) and bool(_KINDS.search(data))


class Environment(Deployed):
    """What the chart deploys with one variant. The chart's own workloads and faults are those of the chart's source."""

    folder: str

    def __init__(self, graph: Graph, directory: str, chart: ChartFolder, variant: Variant) -> None:
        self._chart, self.variant = chart, variant
        self._file = variant.files[-1] if variant.files else join(directory, "values.yaml")
        scope = self._file.rpartition(".")[0] if variant.files else directory
        is_named = variant.cluster and sum(each.cluster == variant.cluster for each in chart.variants()) == 1
        place = variant.cluster if is_named and variant.files else scope or "."
        position = GraphPosition(graph, None, scope, f" in {place}")
        super().__init__(position, f"{chart.name} ({variant.name})", None, directory)

    def _clusters(self) -> tuple[str | None, ...]:
        if holding := clusters_holding(self.context.config, [self._file]):
            return holding
        return (self.variant.cluster,) if self.variant.bound and self.variant.files else super()._clusters()

    def is_parent(self) -> bool:
        return True

    def installation(self) -> Installation:
        return Installation(self.folder, frozenset(self.variant.files[-1:]))

    def is_installed_by(self, other: Deployed) -> bool:
        found = other.installation() if other.manifest else None
        return bool(found and found.chart == self.folder and found.files >= self.installation().files)

    def is_repeated_by(self, source: Deployed) -> bool:
        """Whether the source installs this very environment, as an Application that manages its own chart does."""
        found = source.installation() if source.folder == self.folder else None
        return bool(found and self.is_installed_by(source) and (self.variant.files or len(found.files) < 2))

    @memoized
    def manifests(self) -> Sequence[Manifest]:
        files, found = self._files(), list[Manifest]()
        templates = (path for path in files if is_within(path, join(self.folder, "templates")))
        own = {path for path in templates if b"define" not in content(self.context.tree, path)}
        file = self._file if self._file in files else join(self.folder, "Chart.yaml")
        for document, template in documents(self._rendered.text):
            # The templates of other objects have no part in it.
            path = join(self.folder, template.partition("/")[2])
            inputs = tuple(each for each in files if each == path or each not in own or path not in own)
            with suppress(FileError):
                found += manifests_in(document, file, inputs)
        return found

    def anchor(self, variant: Variant) -> Location:
        return self._chart.anchor(variant)

    @once
    def _rendered(self) -> Rendering:
        """Whatever installs the chart may pass what it requires, so those values are unknown."""
        rendering, tree = self._chart.render(self.variant), self.context.tree
        if not rendering.failure:
            return rendering
        texts = {file: text_of(tree, file) for file, role in self._files().items() if role is FileRole.TEMPLATE}
        lenient = {file: _REQUIRED.sub(f'default "{FILLER}"', text) for file, text in texts.items()}
        patch = {file: text.encode() for file, text in lenient.items() if text != texts[file]}
        return filled if patch and not (filled := self._chart.render(self.variant, patch=patch)).failure else rendering

    def _render(self, overrides: Values | None) -> Rendering:
        if failure := self._rendered.failure:
            why = f"what it deploys is unknown, since it does not render: {code(failure.message, 400)}"
            return Rendering(skipped=(Skip(self.name, why),), partial=True)
        return Rendering(partial=any(each.unchecked for each in self._rendered.skipped))

    @memoized
    def _files(self) -> Mapping[str, FileRole]:
        return self._chart.files(self.variant)

    @memoized
    def _consulted(self) -> Sequence[str]:
        return list(self._chart.files_read(self.variant))

    def files_reviewed(self, variant: Variant) -> Collection[str]:
        return ()

    def _is_affected(self, changed: Changed) -> bool:
        return self._chart_changed(changed) or any(each.is_affected(changed) for each in self.deployed_sources)

    def _chart_changed(self, changed: Changed) -> bool:
        given = [*self.variant.files, *[self.context.config.path] * bool(self.variant.inline)]
        index = ChartIndex.of(self.context)
        return not changed.isdisjoint(given) or index.is_affected_but_for_values(self.folder, changed)
