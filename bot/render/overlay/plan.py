"""One kustomization.yaml, rewritten so that all it names is inside the staged copy.

Kustomize would fetch any address and read any path that it is given, in many more fields than `resources`.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import lru_cache
from typing import Any, NamedTuple

from bot.downloads.references import is_remote, remote_base
from bot.git import Tree
from bot.git.tree import join
from bot.model.review import Location
from bot.placement.pod.constraints import UNKNOWN
from bot.render.manifests.files import content, kustomization_in, line_with, read_map, read_yaml, real_path
from bot.support import values, yamlio
from bot.support.cache import digest
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.words import code

# Where a build puts what it downloads or renders. No commit can hold this path, and so pass off its own content.
SUPPLIED = ".git/supplied"

_PLUGINS = ("generators", "transformers", "validators")
_GENERATORS = ("configMapGenerator", "secretGenerator")
_HELM = ("helmCharts", "helmGlobals", "helmChartInflationGenerator")
_OWN_FIELDS = ("resources", "bases", "components", "patchesStrategicMerge", *_PLUGINS, *_GENERATORS, *_HELM)
# Go matches a key whatever its case.
_SPELLING = {name.casefold(): name for name in (*_OWN_FIELDS, "buildMetadata")}
_FILE_FIELDS = frozenset(
    "crds configurations openapi.path patches.path patchesjson6902.path replacements.path "
    "path paths targetfilepath files envs env".split()
    + [f"{generator.casefold()}.{field}" for generator in _GENERATORS for field in ("files", "envs", "env")]
)


class ExternalResource(NamedTuple):
    """A remote entry, or one of `helmCharts`, that has yet to be downloaded or rendered."""

    entry: str | Mapping[str, Any]
    place: str  # where to supply it
    plan: "Plan"


def values_files(chart: Mapping[str, Any]) -> list[str]:
    return as_texts(chart.get("valuesFile")) + as_texts(chart.get("additionalValuesFiles"))


class Plan:
    def __init__(self, tree: Tree, folder: str, edits: Mapping[str, Any]) -> None:
        """`edits` are what Flux or Argo CD add: lists are appended, and the rest replaces."""
        self._tree, self.folder = tree, folder
        self.file = kustomization_in(tree, folder) or ""
        self.resources: list[str] = []  # files
        self.bases: list[str] = []
        self.components: list[str] = []
        self.modifiers = [real_path(tree, self.file) or self.file] if self.file else []  # these bear on every object
        self.generated: dict[str, dict[str, str]] = {}  # a generator's name → key → file
        self.copied: dict[str, str] = {}  # path in the staged copy → file
        self.written: dict[str, bytes] = {}
        self.external: list[ExternalResource] = []
        self.plugins: list[str] = []  # left out
        self.error: FileError | None = None
        self.data: dict[str, Any] = {}
        try:
            read = _read_kustomization(content(tree, self.file), self.file) if self.file else "{}"
            self.data = {_SPELLING.get(key.casefold(), key): value for key, value in json.loads(read).items()}
        except FileError as error:
            self.error = error
        for key, value in edits.items():
            self.data[key] = [*self._list(key), *deepcopy(value)] if isinstance(value, list) else value
        self._rewrite()

    def line_of(self, entry: str) -> Location:
        return line_with(self._tree, [self.file], entry) or Location(self.file, 1)

    def _rewrite(self) -> None:
        data = self.data
        charts = [{**as_map(data, "helmGlobals"), **each} for each in as_maps(data.get("helmCharts"))]
        self.plugins += ["helmChartInflationGenerator"] if data.get("helmChartInflationGenerator") else []
        resources = [*self._list("resources"), *self._list("bases")]
        lists = {
            "resources": [*(self._include(as_text(each), self.bases) for each in resources), *map(self._chart, charts)],
            "components": [self._include(as_text(each), self.components) for each in self._list("components")],
            "patchesStrategicMerge": [self._patch(as_text(each)) for each in self._list("patchesStrategicMerge")],
            **{field: [self._plugins(as_text(each)) for each in self._list(field)] for field in _PLUGINS},
        }
        for field in (*lists, "bases", "buildMetadata", *_HELM):
            data.pop(field, None)
        for field in _GENERATORS:
            for generator in as_maps(data.get(field)):
                self.generated.setdefault(as_text(generator.get("name")), {})
        self._confine(data)
        data |= {field: list(filter(None, entries)) for field, entries in lists.items() if entries}
        if not data.get("resources"):
            data["resources"] = [self._write(b"")]  # Kustomize refuses an empty kustomization

    def _list(self, field: str) -> list[Any]:
        entries = self.data.get(field) or []
        if not isinstance(entries, list):
            self._refuse(field, "must be a list")
        return entries if isinstance(entries, list) else []

    def _include(self, entry: str, folders: list[str]) -> str | None:
        if self._is_address(entry) and not (entry := self._supplied(entry)):
            return None
        real = real_path(self._tree, join(self.folder, entry))
        if real is not None and real not in self._tree.files and kustomization_in(self._tree, real):
            folders.append(real)
            return self._relative(real)
        return self._file(entry, self.resources)

    def _is_address(self, entry: str) -> bool:
        return is_remote(entry) and not self._tree.exists(join(self.folder, entry))

    def _supplied(self, address: str) -> str:
        """The relative path of what was downloaded from an address. Empty, and listed in `external`, if nothing was."""
        place, base = f"{SUPPLIED}/{digest(address)[:16]}", remote_base(address)
        path = join(place, base.path) if base else f"{place}.yaml"
        if self._tree.exists(path) or kustomization_in(self._tree, path):
            return self._relative(path)
        self.external.append(ExternalResource(address, place if base else path, self))
        return ""

    def _chart(self, entry: Mapping[str, Any]) -> str | None:
        for name in values_files(entry):
            if not is_remote(name):
                self._file(name, self.modifiers)
        place = f"{SUPPLIED}/{digest(self.folder, json.dumps(entry))[:16]}.yaml"
        if self._tree.exists(place):
            return self._file(self._relative(place), self.resources)
        self.external.append(ExternalResource(entry, place, self))
        return None

    def _patch(self, entry: str) -> str | None:
        is_inline = "\n" in entry or entry.startswith("{")
        return self._write(entry.encode(errors="replace")) if is_inline else self._file(entry, self.modifiers)

    def _plugins(self, entry: str) -> str | None:
        """The staged file of an entry's built-in plugins. Other plugins are left out, and listed in `plugins`."""
        kept = []
        try:
            for config in as_maps(list(self._configs(entry))):
                # A list would be unpacked into more configs than were checked.
                if config.get("apiVersion") == "builtin" and not re.search("Helm|List", as_text(config.get("kind"))):
                    self._confine(config)
                    kept.append(json.dumps(config, ensure_ascii=False))
                else:
                    self.plugins.append(as_text(config.get("kind")) or entry)
        except FileError as error:
            self.error = self.error or error
        return self._write("\n---\n".join(kept).encode(errors="replace")) if kept else None

    def _configs(self, entry: str) -> Iterator[Any]:
        if "\n" in entry:
            yield from yamlio.load_all(entry, self.file)
            return
        entries = [entry]
        if inner := kustomization_in(self._tree, join(self.folder, entry)):
            self.modifiers.append(inner)
            listed = read_map(self._tree.read(inner), inner).get("resources")
            entries = [posixpath.join(entry, each) for each in as_texts(listed)]
        for each in entries:
            if is_remote(each) or kustomization_in(self._tree, join(self.folder, each)):
                self.plugins.append(each)
            elif self._file(each, self.modifiers):
                file = self.modifiers[-1]
                yield from read_yaml(self._tree.read(file), file)

    def _confine(self, data: Any) -> None:
        for path, value in list(values.walk(data)):
            field = ".".join(step.casefold() for step in path if isinstance(step, str))
            if path[-1] == "<<":
                self._refuse("<<", "is quoted, and might still be taken for a merge")
            if field not in _FILE_FIELDS or not isinstance(value, str) or not value:
                continue
            has_key = field.endswith("files") and re.match(r"[\w.-]*=", value)
            key, equals, entry = value.partition("=") if has_key else ("", "", value)
            files: list[str] = []
            if field.endswith("files") and path[0] in _GENERATORS and self._is_address(entry):
                # Such a file is a dashboard as a rule. It is not fetched, and its content is unknown.
                staged = f"{key or entry.partition('?')[0].rpartition('/')[2]}={self._write(UNKNOWN.encode())}"
            else:
                staged = key + equals + (self._file(entry, files) or "./missing")
            values.get(data, path[:-1])[path[-1]] = staged
            if path[0] in _GENERATORS:
                name = as_text(as_map(values.get(data, path[:2])).get("name"))
                self.generated.setdefault(name, {}).update({key or entry.rpartition("/")[2]: each for each in files})
            else:
                self.modifiers += files

    def _file(self, entry: str, role: list[str]) -> str | None:
        if self._is_address(entry) and not (entry := self._supplied(entry)):
            return None
        path = join(self.folder, entry)
        real = real_path(self._tree, path)
        if real is None:
            self._refuse(entry, "is outside the repository")
        elif real not in self._tree.files:
            self._refuse(entry, "is not a file of the repository, nor a folder with a kustomization.yaml")
        else:
            role.append(real)
            self.copied[path] = real
            return self._relative(path)
        return None

    def _write(self, data: bytes) -> str:
        path = f"{SUPPLIED}/inline-{digest(data)[:16]}.yaml"
        self.written[path] = data
        return self._relative(path)

    def _relative(self, path: str) -> str:
        """The path as seen from this folder. The leading dot keeps Kustomize from taking it for an address."""
        is_below = bool(self.folder) and path.startswith(self.folder + "/")
        return "./" + (path[len(self.folder) + 1 :] if is_below else posixpath.relpath(f"/{path}", f"/{self.folder}"))

    def _refuse(self, entry: str, why: str) -> None:
        if not self.error:
            line = self.line_of(entry).line if self.file else None
            self.error = FileError(self.file or self.folder or ".", line, f"{code(entry)} {why}")


@lru_cache(maxsize=1024)
def _read_kustomization(data: bytes, path: str) -> str:
    """The kustomization as JSON, from which each reader gets a copy of its own to rewrite."""
    return json.dumps(read_map(data, path))
