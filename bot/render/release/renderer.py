"""A chart from anywhere, with the values and patches that a cluster installs it with."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from bot.downloads.references import ChartRef, GitRef
from bot.git import Tree
from bot.git.tree import is_within, join
from bot.model.rendering import FileRole, Layer, RenderFailure, Rendering, Templating, merged
from bot.model.review import Skip, Values
from bot.model.source_kinds import DEPLOYING_APIS
from bot.placement.pod.constraints import UNKNOWN
from bot.render.context import Context
from bot.render.helm.chart import Chart, load_archive, load_directory, load_files
from bot.render.helm.prepared import PreparedChart
from bot.render.helm.template import Target
from bot.render.layers import file_layer
from bot.render.manifests.documents import read_output
from bot.render.manifests.files import content, failure_of, is_encrypted
from bot.render.manifests.objects import masked
from bot.render.release.declared import declared_workloads, with_missing_dependencies
from bot.render.release.postrender import post_render
from bot.support import values
from bot.support.errors import DownloadFailed, FileError, HostDown, VersionNotListed
from bot.support.memo import memoized, once
from bot.support.text import decode
from bot.support.words import code, listed

_TEST_HOOK = re.compile(r"""(helm\.sh/hook["']?: *["']?)test[\w-]*""")


class InChart(NamedTuple):
    """A values file inside a chart that has to be downloaded."""

    name: str
    optional: bool = False


class Missing(NamedTuple):
    """A chart whose address is not known."""

    name: str
    why: str

    def __str__(self) -> str:
        return self.name


ChartLocation = str | ChartRef | GitRef | Missing  # text is a path in this repository


class ReleaseSpec(NamedTuple):
    chart: ChartLocation | FileError  # an error is what kept the release itself from being read
    target: Target = Target()
    values: tuple[Layer | InChart, ...] = ()  # the last one wins
    post_renderers: tuple[Mapping[str, Any], ...] = ()  # each the fields of a kustomization
    patches_hooks: bool = True
    own_defaults: bool = True  # False: the chart's values.yaml is not used
    checks_schema: bool = True
    unknown: tuple[str, ...] = ()  # where more values come from, which cannot be read

    def fingerprint(self) -> object:
        """The release as plain data, to compare it with itself on the other side."""
        given = [(each.data, each.swallowed) if isinstance(each, Layer) else each for each in self.values]
        return self._replace(values=()), given


def values_file(tree: Tree, path: str) -> Layer:
    """The layer of a values file. One that git-crypt has encrypted is empty, and the renderer says so."""
    text = "" if is_encrypted(data := tree.read(path)) else masked(decode(data, path))
    return file_layer(text.encode(), tree.resolve(path) or path, FileRole.OVERRIDE)


class ReleaseRenderer:
    def __init__(self, context: Context, release: ReleaseSpec, source: str, kind: str, name: str) -> None:
        """`kind` and `name` are those of the workloads that stand in when the chart is out of reach."""
        files = [each.file for each in release.values if isinstance(each, Layer) and each.file and not each.data]
        self._encrypted = [file for file in files if is_encrypted(content(context.tree, file))]
        self._context, self._release = context, release._replace(unknown=(*release.unknown, *self._encrypted))
        self._source, self._kind, self._name = source, kind, name

    def render(self, overrides: Values | None = None) -> Rendering:
        rendering = self._rendered(overrides) if overrides else self._as_deployed
        return rendering._replace(is_volatile=self.is_volatile)

    @property
    def is_volatile(self) -> bool:
        chart = self._release.chart
        is_moving = isinstance(chart, ChartRef | GitRef) and not chart.is_pinned
        return is_moving or (isinstance(self._loaded, PreparedChart) and self._loaded.is_volatile)

    def templating(self) -> Templating | None:
        if self._as_deployed.partial or self._as_deployed.failure:
            return None
        return self._prepared.templating(self._layers())

    def may_deploy_sources(self) -> bool:
        """Whether the chart or its values mention a Flux, Argo CD or k3s API. Nothing is rendered to tell."""
        if not isinstance(self._loaded, PreparedChart):
            return False
        given = "\n".join(values.strings(merged(self._release.values))).encode(errors="replace")
        return self._loaded.mentions(DEPLOYING_APIS) or any(api in given for api in DEPLOYING_APIS)

    def chart_files(self) -> Mapping[str, FileRole]:
        try:
            return self._prepared.files() if isinstance(self._release.chart, str) else {}
        except FileError:
            return {}

    def files_reviewed(self, own: Iterable[str]) -> list[str]:
        """Those of the release's `own` files that can be read, and all that Helm reads of a chart in the repository."""
        in_chart = self._loaded.files_reviewed() if isinstance(self._loaded, PreparedChart) else ()
        return [file for file in (*own, *in_chart) if file not in self._encrypted]

    @once
    def _as_deployed(self) -> Rendering:
        rendering = self._rendered({})
        given = values.strings(merged(self._release.values))
        if (
            rendering.failure
            and not rendering.partial
            and (self._release.unknown or any(UNKNOWN in each for each in given))
        ):
            # The values that are not known may be all that it lacks.
            declared = self._declared({}, f"it fails without the values that are unknown: {rendering.failure.message}")
            return declared._replace(
                skipped=(*declared.skipped, *(each for each in rendering.skipped if each.host_down))
            )
        return rendering

    def _rendered(self, overrides: Values) -> Rendering:
        release = self._release
        try:
            layers = self._layers()
            rendering = self._prepared.render(
                self._source, layers, [values.merge(merged(layers), overrides)], release.target
            )
        except VersionNotListed as error:
            return self._declared(overrides, str(error))._replace(failure=RenderFailure(str(error).replace("`", "")))
        except DownloadFailed as error:
            return self._declared(overrides, str(error), isinstance(error, HostDown))
        except FileError as error:
            return Rendering(failure=failure_of(self._context.tree, error))
        if release.target.tests and not rendering.failure:
            # A test pod is no workload by itself. Here it runs like any other hook.
            rendering = read_output(_TEST_HOOK.sub(r"\1post-install", rendering.text))._replace(
                skipped=rendering.skipped
            )
        for kustomization in release.post_renderers:
            if not rendering.failure:
                rendering = post_render(self._context, rendering, kustomization, release.patches_hooks)
        if rendering.skipped:
            templating = self._prepared.templating(layers)
            rendering = with_missing_dependencies(rendering, templating, overrides, self._kind, self._name)
        return rendering._replace(skipped=rendering.skipped + self._unknown())

    def _declared(self, overrides: Values, why: str, host_down: bool = False) -> Rendering:
        patches = [patch for each in self._release.post_renderers for patch in each.get("patches", ())]
        return Rendering(
            declared_workloads(self._kind, self._name, values.merge(merged(self._release.values), overrides), patches),
            skipped=(
                Skip(self._source, f"the chart {code(self._release.chart)} was not rendered: {why}", True, host_down),
            ),
            partial=True,
        )

    def _unknown(self) -> tuple[Skip, ...]:
        names = listed(map(code, self._release.unknown))
        return (Skip(self._source, f"any placement in the values from {names} is unknown", False),) if names else ()

    def _layers(self) -> list[Layer]:
        layers = []
        for each in self._release.values:
            if isinstance(each, Layer):
                layers.append(each)
            elif file := self._prepared.chart.files.get(join("", each.name)):
                layers.append(file_layer(file.data, each.name, FileRole.DEFAULTS, in_repository=False))
            elif not each.optional:
                raise FileError(str(self._release.chart), None, f"it has no values file {code(each.name)}")
        return layers

    @property
    def _prepared(self) -> PreparedChart:
        if isinstance(self._loaded, Exception):
            raise self._loaded
        return self._loaded

    @once
    def _loaded(self) -> PreparedChart | DownloadFailed | FileError:
        chart, release = self._release.chart, self._release
        return (
            chart
            if isinstance(chart, FileError)
            else _prepare(self._context, chart, release.own_defaults, release.checks_schema)
        )


@memoized
def _prepare(
    context: Context, location: ChartLocation, own_defaults: bool, checks_schema: bool
) -> PreparedChart | DownloadFailed | FileError:
    """The chart, or what keeps it out of reach. All its releases share it."""
    try:
        chart = _load(context, location)
    except (DownloadFailed, FileError) as error:
        return error
    if not own_defaults:
        chart = chart._replace(files={path: file for path, file in chart.files.items() if path != "values.yaml"})
    return PreparedChart(chart if checks_schema else _without_schemas(chart), context.cache)


def _load(context: Context, chart: ChartLocation) -> Chart:
    if isinstance(chart, Missing):
        raise DownloadFailed(chart.why)
    if isinstance(chart, ChartRef):
        return load_archive(context, context.downloads.chart(chart), str(chart))
    if isinstance(chart, GitRef):
        files = context.downloads.folder(chart)
        inside = {posixpath.relpath(f"/{path}", f"/{chart.path}"): data for path, data in files.items()}
        return load_files(context, {path: inside[path] for path in inside if not is_within(path, "..")}, str(chart))
    if context.tree.resolve(chart) is None and not chart.startswith((".", "/")):
        raise DownloadFailed("it is in a submodule, or behind a link that leaves the repository")
    is_packed = chart.endswith(".tgz")
    return load_archive(context, context.tree.read(chart), chart) if is_packed else load_directory(context, chart)


def _without_schemas(chart: Chart) -> Chart:
    files = {path: file for path, file in chart.files.items() if path != "values.schema.json"}
    inner = (each._replace(chart=each.chart and _without_schemas(each.chart)) for each in chart.dependencies)
    return chart._replace(files=files, dependencies=tuple(inner))
