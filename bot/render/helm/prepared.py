"""Renders a loaded chart with values, for a chart folder and for a release alike."""

import re
from collections.abc import Iterator, Sequence

from bot.model.rendering import (
    ChartMetadata,
    FileRole,
    Layer,
    RenderFailure,
    Rendering,
    Template,
    Templating,
    ValuePath,
    merged,
)
from bot.model.review import Skip, Values
from bot.render.helm import standins
from bot.render.helm.chart import Chart, Dependency
from bot.render.helm.failure import read_failure
from bot.render.helm.staging import Staged
from bot.render.helm.template import Target, template
from bot.render.layers import file_layer
from bot.render.manifests.documents import read_output
from bot.render.manifests.files import encrypted_skip
from bot.support import tools, values
from bot.support.cache import Cache, digest
from bot.support.errors import HostDown, VersionNotListed
from bot.support.memo import memoized, once
from bot.support.shapes import as_text
from bot.support.text import decode
from bot.support.words import code

_NO_CODE = re.compile(r"^(charts/[^/]+/)*(Chart\.(yaml|lock)|values[^/]*\.ya?ml|(ci|values)/.*|[^/]*\.md)$")

_TESTS_VERSION = re.compile(r"\b(if|with|semver\w*|ternary)\b[^{}]*\.Chart\.(\w*Version|Annotations)")
_OPENS_VALUES = re.compile(r'Files\.\w+ +\(?(printf +)?"(ci/|values)')


class PreparedChart:
    """A chart that is ready to render. Raises FileError if a values.yaml in it is broken."""

    def __init__(self, chart: Chart, cache: Cache) -> None:
        self.chart, self._cache = chart, cache
        self._staged = Staged(chart)

    def render(
        self, source: str, layers: Sequence[Layer], given: Sequence[bytes | Values], target: Target
    ) -> Rendering:
        """Render with the values in `given`. `layers` describes the same values, to find the line of an error."""
        rendering = self._render(layers, given, target)
        failures = (_unlisted(member, each) for _, member in self.chart.family() for each in member.dependencies)
        unlisted = next(filter(None, failures), None)
        return rendering._replace(
            failure=unlisted or rendering.failure,
            partial=bool(unlisted),
            skipped=tuple(self._skipped(source, layers)),
            is_volatile=self.is_volatile,
        )

    @property
    def is_volatile(self) -> bool:
        return any(each.is_volatile for _, each in self._dependencies())

    def _render(self, layers: Sequence[Layer], given: Sequence[bytes | Values], target: Target) -> Rendering:
        output = template(self._staged, target, given, self._cache)
        if not output.code:
            text = standins.completed(output.stdout) if self._staged.stand_ins else output.stdout
            return read_output(text)
        templating = self.templating(layers)
        failure = read_failure(output.stderr, templating)
        at = failure.location
        lines = (
            each.text.splitlines()[at.line - 1 : at.line]
            for each in templating.templates
            if at and each.file == at.path
        )
        context = output.stderr + "".join(next(lines, []))
        is_syntax = "parse error at" in output.stderr
        is_replaced = self._staged.stand_ins or any(each.chart and each.why_missing for _, each in self._dependencies())
        suspect = is_replaced or self._encrypted or any(str(scope[-1]) in context for scope in templating.missing)
        return Rendering(failure=failure._replace(certain=not suspect or is_syntax, is_syntax=is_syntax))

    def templating(self, layers: Sequence[Layer]) -> Templating:
        listed = list(self._dependencies())
        every = (*self._defaults, *layers)
        return Templating(
            layers=every,
            values=merged(every),
            templates=self._templates,
            switches={scope: switch for scope, each in listed if (switch := _switch(scope, each))},
            missing=tuple(scope for scope, each in listed if each.chart is None),
            digest=self._digest,
            charts={scope: _metadata(member) for scope, member in self.chart.family()},
        )

    @memoized
    def mentions(self, words: tuple[bytes, ...]) -> bool:
        return any(word in data for data in self._staged.files.values() for word in words)

    def files(self) -> dict[str, FileRole]:
        """The chart's files in the repository that can hold a constraint."""
        found = {}
        for _, member in self.chart.family():
            for path, file in member.files.items():
                if file.origin and path != "values.yaml" and (path.startswith("templates/") or "/" in path):
                    found[file.origin] = FileRole.TEMPLATE
        found = {path: role for path, role in found.items() if "/ci/" not in "/" + path}
        return found | {layer.file: FileRole.DEFAULTS for layer in self._defaults if layer.file}

    def files_reviewed(self) -> Iterator[str]:
        """The chart's files in the repository that Helm reads: its own, and those that a template names."""
        for _, member in self.chart.family():
            yield from member.lost_links  # each is named as left out
            if not any(file.origin for file in member.files.values()):
                continue
            texts = [file.data for path, file in member.files.items() if path.startswith(("templates/", "values.yaml"))]
            named = b"\n".join(texts) if any(b"Files." in each for each in texts) else b""
            for path, file in member.files.items():
                is_own = path.startswith(("templates/", "crds/")) or path in (
                    "values.yaml",
                    "values.schema.json",
                    "Chart.yaml",
                )
                if file.origin and (is_own or re.search(rb"[\"' ]%b" % re.escape(path.split("/")[0].encode()), named)):
                    yield file.origin

    @once
    def _encrypted(self) -> list[str]:
        """The files that Helm would read and that git-crypt has encrypted."""
        found = {
            file.origin for _, member in self.chart.family() for file in member.files.values() if file.is_encrypted
        }
        return [path for path in self.files_reviewed() if path in found] if found else []

    @once
    def _digest(self) -> str:
        code = "\n".join(each.text for each in self._templates)
        # Values files and versions count too where a template opens or tests them.
        left_out = {} if _TESTS_VERSION.search(code) else dict.fromkeys(("version", "appVersion", "annotations"))
        opens_values = _OPENS_VALUES.search(code)
        files = sorted(item for item in self._staged.files.items() if opens_values or not _NO_CODE.search(item[0]))
        metadata = [
            ({**member.metadata, **left_out}, member.files["Chart.yaml"].origin) for _, member in self.chart.family()
        ]
        helm = tools.fingerprint(tools.find("helm"))
        return digest(helm, repr(metadata), *(part for item in files for part in item))

    @once
    def _defaults(self) -> tuple[Layer, ...]:
        return tuple(
            file_layer(
                file.data,
                file.origin or f"{member.name}/values.yaml",
                FileRole.DEFAULTS,
                in_repository=bool(file.origin),
                scope=scope,
            )
            for scope, member in self.chart.family()
            if (file := member.files.get("values.yaml"))
        )

    @once
    def _templates(self) -> tuple[Template, ...]:
        files = (
            Template(
                "/charts/".join([self.chart.name, *map(str, scope)]) + f"/{path}",
                decode(file.data, errors="replace"),
                file.origin,
                scope,
            )
            for scope, member in self.chart.family()
            for path, file in member.files.items()
            if path.startswith("templates/") or (path != "values.yaml" and _may_go_to_tpl(path, file.data))
        )
        # Of the defaults only the text for `tpl` counts, so that a change of any other value needs no new analysis.
        texts = (
            (layer.scope, [each for each in values.strings(dict(layer.data)) if "{{" in each])
            for layer in self._defaults
        )
        names = ((scope, "/charts/".join([self.chart.name, *map(str, scope)]), some) for scope, some in texts if some)
        return (*files, *(Template(f"{name}/values.yaml", "\n".join(some), None, scope) for scope, name, some in names))

    def _dependencies(self) -> Iterator[tuple[ValuePath, Dependency]]:
        for scope, member in self.chart.family():
            yield from (((*scope, each.key), each) for each in member.dependencies)

    def _skipped(self, source: str, layers: Sequence[Layer]) -> Iterator[Skip]:
        for scope, each in self._dependencies():
            if each.why_missing:
                switch = _switch(scope, each)
                is_off = bool(switch) and values.get(self.templating(layers).values, switch) is False
                name = code(f"{each.entry.get('name')} {as_text(each.entry.get('version'))}")
                is_down = isinstance(each.error, HostDown) and not is_off
                yield Skip(source, f"the dependency {name} was not rendered: {each.why_missing}", not is_off, is_down)
        yield from (encrypted_skip(source, path) for path in self._encrypted)
        for _, member in self.chart.family():
            for link in member.lost_links:
                yield Skip(source, f"{code(link)} was left out: it is a submodule or a dead link")


def _unlisted(chart: Chart, dependency: Dependency) -> RenderFailure | None:
    """The failure for a dependency whose version does not exist. Helm fetches it even where it is switched off."""
    file = chart.files["Chart.yaml"] if chart.metadata.get("dependencies") else chart.files.get("requirements.yaml")
    if not (isinstance(dependency.error, VersionNotListed) and file and file.origin):
        return None
    listing = file_layer(file.data, file.origin, FileRole.DEFAULTS)
    where = listing.locate(("dependencies", chart.dependencies.index(dependency), "version"))
    return RenderFailure(str(dependency.error).replace("`", ""), where)


def _metadata(chart: Chart) -> ChartMetadata:
    schema = chart.files.get("values.schema.json")
    versions = (as_text(chart.metadata.get(key)) for key in ("version", "appVersion"))
    return ChartMetadata(tuple(filter(None, versions)), schema.data if schema else b"")


def _may_go_to_tpl(path: str, data: bytes) -> bool:
    """Whether a values file or a plain file holds template text, which the chart may pass to `tpl`."""
    return b".Values" in data and b"{{" in data and not path.endswith((".md", ".gotmpl", ".schema.json"))


def _switch(scope: ValuePath, dependency: Dependency) -> ValuePath:
    condition = as_text(dependency.entry.get("condition")).partition(",")[0].strip()
    tags = dependency.entry.get("tags")
    if condition:
        return (*scope[:-1], *condition.split("."))
    return ("tags", as_text(tags[0])) if isinstance(tags, list) and tags else ()
