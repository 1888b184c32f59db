"""Turns one release of a helmfile into a chart with values."""

import json
import re
from typing import Any, NamedTuple

from bot.downloads.references import chart_in, is_remote, oci_chart
from bot.git import Tree
from bot.git.tree import join
from bot.model.rendering import FileRole, Layer, ValuePath, merged
from bot.model.review import Location
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.workloads import Raw
from bot.render.helm.template import Target
from bot.render.layers import set_layer
from bot.render.manifests.files import line_with
from bot.render.release.renderer import ChartLocation, Missing, ReleaseSpec, values_file
from bot.sources.helmfile.program import EmbeddedValues
from bot.sources.helmfile.state import HelmfileState, is_template
from bot.support import values
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.text import decode
from bot.support.words import code

# These change what is rendered, and are not applied.
_UNAPPLIED = (
    *("jsonPatches", "transformers", "dependencies", "postRenderer", "forceNamespace", "directory"),
    *("valuesTemplate", "setTemplate", "setStringTemplate", "installedTemplate", "valuesPathPrefix", "reuseValues"),
)


class ReleaseEntry(NamedTuple):
    """A release in one environment."""

    spec: ReleaseSpec
    file: str  # its helmfile
    inputs: tuple[str, ...]
    gaps: tuple[str, ...]  # sentences on what was not applied
    kube_context: str


def is_installed(state: HelmfileState, release: Raw) -> bool:
    """A `condition` must be `true`, and one that is left out counts as false. What cannot be told is installed."""
    condition, given = as_text(release.get("condition")), as_map(state.data, "renderedvalues")
    *above, key = condition.split(".")
    holder = values.get(given, tuple(above)) if above else None
    enabled = holder.get(key, UNKNOWN in given) if isinstance(holder, dict) else condition.lower() != "false"
    return release.get("installed") is not False and (enabled is True or UNKNOWN in as_text(enabled))


def entry_of(tree: Tree, state: HelmfileState, release: Raw) -> ReleaseEntry:
    defaults, inputs = as_map(state.data, "helmDefaults"), list(state.inputs)
    gaps = [f"its field {code(field)} was not applied" for field in _UNAPPLIED if release.get(field)]
    target = Target(
        as_text(release.get("name")),
        as_text(release.get("namespace") or state.data.get("namespace")) or "default",
        as_text(release.get("kubeVersion") or state.data.get("kubeVersion")),
        tuple(as_texts(release.get("apiVersions")) + as_texts(state.data.get("apiVersions"))),
    )
    try:
        layers, unknown = _values(tree, state, release, inputs)
        patches = [{"patch": _patch(tree, state, each, inputs)} for each in _entries(release, "strategicMergePatches")]
        spec = ReleaseSpec(
            _chart(tree, state, release),
            target,
            tuple(layers),
            post_renderers=({"patches": patches},) if patches else (),
            checks_schema=not (release.get("skipSchemaValidation") or defaults.get("skipSchemaValidation")),
            unknown=(*unknown, *as_texts(release.get("secrets"))),
        )
        gaps += [f"the values in {code(each)} are templated or remote, and were not read" for each in unknown]
    except FileError as error:
        spec, inputs = ReleaseSpec(error), [*inputs, error.path]
    kube_context = as_text(release.get("kubeContext") or defaults.get("kubeContext"))
    return ReleaseEntry(spec, state.file, tuple(inputs), tuple(gaps), kube_context)


def _chart(tree: Tree, state: HelmfileState, release: Raw) -> ChartLocation:
    name, version = as_text(release.get("chart")), as_text(release.get("version"))
    path, (alias, _, chart) = join(state.folder, name), name.partition("/")
    if tree.exists(join(path, "Chart.yaml")) or (path.endswith(".tgz") and tree.exists(path)):
        return path
    if name.startswith("oci://"):
        return oci_chart(name, version)
    for repository in as_maps(state.data.get("repositories")):
        if repository.get("name") == alias and (url := as_text(repository.get("url"))):
            return chart_in(url if "://" in url else f"oci://{url}", chart, version)
    return Missing(name, "it is neither a chart of this repository nor in one of the helmfile's `repositories`")


def _values(tree: Tree, state: HelmfileState, release: Raw, inputs: list[str]) -> tuple[list[Layer], list[str]]:
    """The layers of `values`, `set` and `setString`, and the files that cannot be read. Adds to `inputs`."""
    layers, unknown, start = list[Layer](), list[str](), name_pattern(as_text(release.get("name")))
    may_lack = as_text(release.get("missingFileHandler", state.data.get("missingFileHandler"))) not in ("", "Error")
    for entry in _entries(release, "values"):
        if isinstance(entry, EmbeddedValues):
            file = join(state.folder, entry.name) if entry.name else state.file
            is_plain = entry.name and tree.exists(file) and not is_template(tree, file)
            layers.append(values_file(tree, file) if is_plain else _written_in(tree, file, entry.data, start))
            inputs.append(file)
        elif isinstance(entry, dict):
            layers.append(_written_in(tree, state.file, entry, start))
        elif UNKNOWN in as_text(entry) or is_remote(as_text(entry)):
            unknown.append(as_text(entry).partition("?")[0].rpartition("@")[2].replace(UNKNOWN, "…"))
        else:
            path = join(state.folder, as_text(entry))
            files = tree.glob(path) or ([] if may_lack else [path])
            unknown += [each for each in files if is_template(tree, each)]
            layers += [values_file(tree, each) for each in files if each not in unknown]
            inputs += files or [path]
    layers = [each._replace(data=values.mapped(dict(each.data), _without_reference)) for each in layers]
    for field in ("set", "setString"):
        for each in as_maps(release.get(field)):
            name, listed = as_text(each.get("name")), as_texts(each.get("values"))
            value = UNKNOWN if each.get("file") else f"{{{','.join(listed)}}}" if listed else as_text(each.get("value"))
            line = line_with(tree, [state.file], name, start)
            layers.append(set_layer(merged(layers), name, _without_reference(value), field == "setString", line))
    return layers, unknown


def name_pattern(name: str) -> str:
    """A pattern for the line where a release starts, as a rule."""
    return rf"""name: ["']?{re.escape(name)}(?![\w.-])(?!["']?\s+url:)"""


def _written_in(tree: Tree, file: str, data: Raw, start: str) -> Layer:
    """The layer of values whose lines have to be searched for, since a template or a release list surrounds them."""

    def locate(path: ValuePath) -> Location | None:
        value = values.get(data, path, values.MISSING)
        if value is values.MISSING or not path:
            return None
        key = f"{path[-1]}:"
        return line_with(tree, [file], f"{key} {as_text(value)}".strip(), start) or line_with(tree, [file], key, start)

    return Layer(FileRole.OVERRIDE, data, locate)


def _patch(tree: Tree, state: HelmfileState, entry: Any, inputs: list[str]) -> str:
    if isinstance(entry, dict):
        return json.dumps(entry)
    inputs.append(path := join(state.folder, as_text(entry)))
    return decode(tree.read(path), path)


def _without_reference(value: Any) -> Any:
    """helmfile replaces a value such as `ref+vault://…` by a secret."""
    return UNKNOWN if isinstance(value, str) and value.startswith(("ref+", "secretref+")) else value


def _entries(release: Raw, field: str) -> list[Any]:
    entries = release.get(field)
    return entries if isinstance(entries, list) else []
