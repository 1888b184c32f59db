"""A chart in memory, with its links followed and its dependencies in place."""

import io
import posixpath
import re
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from bot.downloads.references import dependency_chart
from bot.downloads.versions import satisfies
from bot.git.tree import join
from bot.model.rendering import ValuePath
from bot.placement.pod.constraints import UNKNOWN
from bot.render.context import Context
from bot.render.manifests.files import is_encrypted, read_map
from bot.support import limits
from bot.support.errors import DownloadFailed, FileError, VersionNotListed
from bot.support.memo import memoized
from bot.support.shapes import as_maps, as_text
from bot.support.words import code

_NESTING = 16
_BATCH = 8  # the files of one exchange with git; few enough that a chart past the limits is refused early
_DEFINE = re.compile(rb'\bdefine +("[^"]+")')


class ChartFile(NamedTuple):
    data: bytes
    origin: str | None  # its real path in the repository; None inside an archive
    is_encrypted: bool = False  # `data` stands in for its content


class Dependency(NamedTuple):
    entry: Mapping[str, Any]  # as Chart.yaml has it
    chart: "Chart | None"
    why_missing: str = ""  # why it, or the version that the entry asks for, could not be had
    replaced: bool = False  # taken from the repository, whatever version the entry asks for
    error: DownloadFailed | None = None  # what kept it from being downloaded
    is_volatile: bool = False  # it was downloaded by a range

    @property
    def key(self) -> str:
        """Its name in the parent's values."""
        return as_text(self.entry.get("alias")) or as_text(self.entry.get("name"))


class Chart(NamedTuple):
    metadata: Mapping[str, Any]
    files: Mapping[str, ChartFile]  # all but those of subcharts
    dependencies: tuple[Dependency, ...]
    lost_links: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return as_text(self.metadata.get("name"))

    def family(self, scope: ValuePath = ()) -> Iterator[tuple[ValuePath, "Chart"]]:
        """Every subchart at every depth and then the chart itself, each with its path in the values."""
        for dependency in self.dependencies:
            if dependency.chart:
                yield from dependency.chart.family((*scope, dependency.key))
        yield scope, self


def load_directory(context: Context, directory: str) -> Chart:
    """The chart in a folder of the repository. Raises FileError if it is broken or too large."""
    return _ChartLoader(context, directory).directory(directory, ())


def load_archive(context: Context, archive: bytes, name: str) -> Chart:
    """A packaged chart. Raises FileError if it is broken or too large."""
    return _ChartLoader(context, name).archive(archive, name, ())


def load_files(context: Context, files: Mapping[str, bytes], name: str) -> Chart:
    """A chart that was downloaded as single files. Raises FileError if it is broken."""
    return _ChartLoader(context, name).assemble({path: ChartFile(data, None) for path, data in files.items()}, name, ())


def _file(name: str, data: bytes, origin: str) -> ChartFile:
    """An encrypted template prints nothing, and other encrypted content is unknown. Values have no stand-in."""
    if not is_encrypted(data) or posixpath.basename(name) in ("Chart.yaml", "values.yaml"):
        return ChartFile(data, origin)
    return ChartFile(b"" if "/templates/" in f"/{name}" else UNKNOWN.encode(), origin, is_encrypted=True)


def _read_map(file: ChartFile | None, name: str) -> Mapping[str, Any]:
    return read_map(file.data, file.origin or name) if file else {}


def local_path(directory: str, entry: Mapping[str, Any]) -> str | None:
    """The folder that a `file://` dependency names."""
    repository = as_text(entry.get("repository"))
    return join(directory, repository.removeprefix("file://")) if repository.startswith("file://") else None


def _satisfies(version: str, constraint: str) -> bool:
    return constraint in ("", version) or satisfies(version, constraint)


class _ChartLoader:
    """Loads one chart with its dependencies, and counts all their files against the limits."""

    def __init__(self, context: Context, name: str) -> None:
        self.context, self.name = context, name
        self.bytes = self.files = 0

    def count(self, size: int) -> None:
        self.bytes, self.files = self.bytes + size, self.files + 1
        if self.bytes > limits.CHART_BYTES or self.files > limits.CHART_FILES:
            most = f"{limits.CHART_BYTES // limits.MIB} MiB or {limits.CHART_FILES} files"
            raise FileError(self.name, None, f"with its dependencies it is over the limit of {most}")

    def directory(self, directory: str, trail: tuple[str, ...]) -> Chart:
        listing = self.context.tree.under(directory)
        found = [(name, path) for name, path in listing.items() if path is not None]
        files = {}
        for batch in (found[start : start + _BATCH] for start in range(0, len(found), _BATCH)):
            for (name, path), data in zip(batch, self.context.tree.read_many([path for _, path in batch]), strict=True):
                self.count(len(data))
                files[name] = _file(name, data, path)
        lost = tuple(join(directory, name) for name, path in listing.items() if path is None)
        return self.assemble(files, directory, trail, lost)

    def archive(self, archive: bytes, name: str, trail: tuple[str, ...]) -> Chart:
        files = {}
        try:
            with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as package:
                for member in package:
                    self.count(member.size)
                    inner = posixpath.normpath("/" + member.name).lstrip("/").partition("/")[2]
                    if member.isfile() and inner and (content := package.extractfile(member)):
                        files[inner] = ChartFile(content.read(), None)
        except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
            raise FileError(name, None, f"not a chart archive: {error}") from None
        return self.assemble(files, name, trail)

    def assemble(
        self, files: Mapping[str, ChartFile], name: str, trail: tuple[str, ...], lost: tuple[str, ...] = ()
    ) -> Chart:
        if "Chart.yaml" not in files:
            raise FileError(name, None, "it has no Chart.yaml")
        if len(trail) > _NESTING:
            raise FileError(name, None, f"its dependencies nest deeper than the limit of {_NESTING}")
        trail = (*trail, name)
        metadata = _read_map(files["Chart.yaml"], f"{name}/Chart.yaml")
        listed = metadata.get("dependencies") or _read_map(files.get("requirements.yaml"), name).get("dependencies")
        vendored = list(self.vendored(files, name, trail))
        dependencies = [self.dependency(entry, files, name, vendored, trail) for entry in as_maps(listed)]
        names = {as_text(each.entry.get("name")) for each in dependencies}
        dependencies += [Dependency({"name": chart.name}, chart) for chart in vendored if chart.name not in names]
        own = {path: file for path, file in files.items() if not path.startswith("charts/")}
        return Chart(metadata, own, tuple(dependencies), lost)

    def vendored(self, files: Mapping[str, ChartFile], name: str, trail: tuple[str, ...]) -> Iterator[Chart]:
        for path, file in files.items():
            steps = path.split("/")
            if steps[0] != "charts" or len(steps) < 2 or steps[1].startswith(("_", ".")):
                continue
            if len(steps) == 2 and path.endswith(".tgz"):
                yield self.archive(file.data, file.origin or join(name, path), trail)
            elif steps[2:] == ["Chart.yaml"]:
                prefix = path.removesuffix("Chart.yaml")
                inner = {each.removeprefix(prefix): files[each] for each in files if each.startswith(prefix)}
                yield self.assemble(inner, join(name, prefix), trail)

    def dependency(
        self,
        entry: Mapping[str, Any],
        files: Mapping[str, ChartFile],
        name: str,
        vendored: list[Chart],
        trail: tuple[str, ...],
    ) -> Dependency:
        tree, wanted = self.context.tree, as_text(entry.get("name"))
        local = local_path(tree.resolve(name) or "", entry) if files["Chart.yaml"].origin else None
        if local is not None and tree.exists(join(local, "Chart.yaml")):
            if local in trail:
                return Dependency(entry, None, "it depends on itself")
            chart = self.directory(local, trail)
            if chart.name != wanted:
                return Dependency(entry, None, f"the chart in {code(local)} is called {code(chart.name)}")
            return Dependency(entry, chart, replaced=True)
        copies = [chart for chart in vendored if chart.name == wanted]
        constraint = as_text(entry.get("version"))
        fitting = [chart for chart in copies if _satisfies(as_text(chart.metadata.get("version")), constraint)]
        repository = as_text(entry.get("repository"))
        is_remote = bool(repository) and not repository.startswith("file://")
        if fitting or (copies and not is_remote):
            return Dependency(entry, (fitting or copies)[0])
        if not is_remote:
            return Dependency(entry, None, f"this repository has no chart at {code(repository or 'charts/' + wanted)}")
        lock = _read_map(files.get("Chart.lock") or files.get("requirements.lock"), f"{name}/Chart.lock")
        remote = dependency_chart(entry, lock)
        try:
            chart = self.archive(self.context.downloads.dependency(remote), wanted, trail)
            return Dependency(entry, chart, replaced=True, is_volatile=not remote.is_pinned)
        except DownloadFailed as error:
            if not copies:
                return self.library_instead(entry, files, trail, error)
            stale = f"{error}; the copy in `charts/`, which is {code(copies[0].metadata.get('version'))}, was used"
            return Dependency(entry, copies[0], stale, replaced=True, error=error)

    def library_instead(
        self, entry: Mapping[str, Any], files: Mapping[str, ChartFile], trail: tuple[str, ...], error: DownloadFailed
    ) -> Dependency:
        """The repository's own library of that name and major version, if the chart calls any of its helpers."""
        major = re.search(r"\d+", as_text(entry.get("version")))
        for directory, version in _libraries(self.context).get(as_text(entry.get("name")), ()):
            if directory not in trail and (major is None or version.lstrip("v").startswith(f"{major[0]}.")):
                library = self.directory(directory, trail)
                helpers = {name for file in library.files.values() for name in _DEFINE.findall(file.data)}
                if any(name in file.data for file in files.values() for name in helpers):
                    used = f"{error}; the library in {code(directory)}, which is {code(version)}, stood in for it"
                    # A version that the repository holds may well be published when the change is merged.
                    is_due = isinstance(error, VersionNotListed) and _satisfies(version, as_text(entry.get("version")))
                    return Dependency(entry, library, used, replaced=True, error=None if is_due else error)
        return Dependency(entry, None, str(error), error=error)


@memoized
def _libraries(context: Context) -> dict[str, list[tuple[str, str]]]:
    """The folder and the version of each library chart of the repository, by name."""
    found: dict[str, list[tuple[str, str]]] = {}
    paths = [path for path in context.tree.files if path.endswith("/Chart.yaml")]
    for path, data in zip(paths, context.tree.read_many(paths), strict=True):
        with suppress(FileError):
            if b"library" in data and (metadata := read_map(data, path)).get("type") == "library":
                library = posixpath.dirname(path), as_text(metadata.get("version"))
                found.setdefault(as_text(metadata.get("name")), []).append(library)
    return found
