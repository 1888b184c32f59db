"""A helmfile as a source, and each of its releases as a child of it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from bot.git import Changed, Tree
from bot.git.tree import is_within, join
from bot.model.rendering import FileRole, Patch, RenderFailure, Rendering, Templating, Variant
from bot.model.review import Location, Skip, Values
from bot.render.context import Context
from bot.render.manifests.files import failure_of, line_with, text_of
from bot.render.release.renderer import ReleaseRenderer
from bot.sources.base import Source
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.deployed import cluster_named, clusters_holding
from bot.sources.gitops.roots import is_shelved
from bot.sources.gitops.scan import scan_manifests
from bot.sources.helmfile.program import NotRun, build_states, staged_files
from bot.sources.helmfile.release import ReleaseEntry, entry_of, is_installed, name_pattern
from bot.sources.helmfile.state import HelmfileState, environments_of, is_template, named_files, read_states
from bot.support.errors import FileError
from bot.support.memo import forget, memoized, once
from bot.support.shapes import as_maps, as_text


def discover(context: Context, changed: Collection[str], everywhere: bool) -> list[Source]:
    """A source for each helmfile that no other names, and that is not archived."""
    files = scan_manifests(context.tree).helmfiles
    included = {each for file in files for each in named_files(context.tree, file)}
    listed = [pattern for each in context.config.clusters for pattern in each.paths]
    return [Helmfile(context, file) for file in files if not (file in included or is_shelved(listed, file))]


class _Read(NamedTuple):
    """A helmfile in one environment."""

    states: Sequence[HelmfileState] = ()
    gap: str = ""  # why its templates were not run
    failure: RenderFailure | None = None


class Helmfile(Source):
    def __init__(self, context: Context, file: str) -> None:
        self.name = self.identity = file
        self._context, self._environments = context, environments_of(context.tree, file)
        self._variants = {Variant(f"the environment {name}", bound=True): name for name in self._environments}
        # To find their lines, its releases all try the same patch.
        self.patched = lru_cache(maxsize=4)(lambda patch: Helmfile(context.patched(dict(patch)), file))

    def is_affected(self, changed: Changed) -> bool:
        index = ChartIndex.of(self._context)
        charts = {entry.spec.chart for entry in self._direct_entries if isinstance(entry.spec.chart, str)}
        # A template may name any chart.
        return not changed.isdisjoint(self.inputs) or any(
            index.is_affected(chart, changed) for chart in (index.directories if self.is_run else charts)
        )

    @once
    def is_run(self) -> bool:
        """Whether it is templated in some environment, and so needs the real helmfile."""
        return any(map(self._needs_helmfile, self._environments))

    @once
    def inputs(self) -> list[str]:
        """The files that decide its releases. A template may read any in its folder, and any that those mention."""
        tree, folder = self._context.tree, join(self.name, "..")
        found = self._files(map(self._read_directly, self._environments))
        found += [file for entry in self._direct_entries for file in entry.inputs]
        if self.is_run:
            staged = staged_files(tree)
            found += [real for path, real in staged.items() if is_within(path, folder)]
            for file in dict.fromkeys(found):
                for name in re.findall(r"(?:\.\./)+[\w./-]*", text_of(tree, file)):
                    # Only the start of a path is known where a template gives the rest.
                    starts = tuple(join(each, name) for each in (folder, join(file, "..")))
                    found += [real for path, real in staged.items() if path.startswith(starts)]
        return list(dict.fromkeys(found))

    @once
    def _direct_entries(self) -> list[ReleaseEntry]:
        return [entry for name in self._environments for _, entry in self._entries(name, True)]

    @memoized
    def _entries(self, environment: str, directly: bool) -> list[tuple[str, ReleaseEntry]]:
        """Each release that is installed, with its label."""
        if not (directly or self._needs_helmfile(environment)):
            return self._entries(environment, True)
        return [
            (_label(release), entry_of(self._context.tree, state, release))
            for state in (self._read_directly if directly else self._read)(environment).states
            for release in as_maps(state.data.get("releases"))
            if as_text(release.get("name")) and is_installed(state, release)
        ]

    def variants(self) -> Sequence[Variant]:
        return list(self._variants)

    def render(self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None) -> Rendering:
        read = self._read(self._variants[variant])
        skipped = (Skip(self.name, read.gap),) if read.gap else ()
        return Rendering(failure=read.failure, skipped=skipped, partial=bool(read.gap))

    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        name = self._variants[variant]
        found = self._files([self._read(name), self._read_directly(name)])
        return {file: FileRole.OVERRIDE for file in found if file in self._context.tree.files}

    def files_read(self, variant: Variant) -> Collection[str]:
        return [*self.files(variant), *self.inputs]

    def anchor(self, variant: Variant) -> Location:
        return Location(self.name, 1)

    @memoized
    def children(self) -> Sequence["HelmfileRelease"]:
        found: dict[str, dict[str, ReleaseEntry]] = {}
        for environment in self._environments:
            for label, entry in self._entries(environment, False):
                found.setdefault(label, {})[environment] = entry
        return [HelmfileRelease(self._context, self, label, entries) for label, entries in found.items()]

    def clusters(self, environment: str, entry: ReleaseEntry) -> Sequence[str | None]:
        """The cluster that an environment is named after, else as for any other source.

        Where there are several environments, one that names no listed cluster is taken to be for another.
        """
        config, paths = self._context.config, [entry.file, self.name]
        has_others = len(set(self._environments) - {"default"}) > 1
        return (
            cluster_named(config, [environment, entry.kube_context])
            or ((environment,) if has_others and environment != "default" else ())
            or clusters_holding(config, paths)
            or cluster_named(config, reversed(entry.file.split("/")))
            or (config.home,)
        )

    def _files(self, reads: Iterable[_Read]) -> list[str]:
        found = [self.name, *named_files(self._context.tree, self.name)]
        for read in reads:
            found += [file for state in read.states for file in (state.file, *state.inputs)]
            found += [read.failure.location.path] if read.failure and read.failure.location else []
        return found

    @memoized
    def _read_directly(self, environment: str) -> _Read:
        tree = self._context.tree
        try:
            return _Read(list(read_states(tree, self.name, environment)))
        except FileError as error:
            if "{{" in text_of(tree, error.path):
                return _Read(gap="it is templated")
            return _Read(failure=failure_of(tree, error))

    @memoized
    def _needs_helmfile(self, environment: str) -> bool:
        tree, read = self._context.tree, self._read_directly(environment)
        files = (file for _, entry in self._entries(environment, True) for file in entry.inputs)
        return (
            bool(read.gap)
            or any(each.is_templated for each in read.states)
            or any(is_template(tree, each) for each in files)
        )

    @memoized
    def _read(self, environment: str) -> _Read:
        """As helmfile reads it where it is templated and that can be run. Else as far as it can be read directly."""
        direct = self._read_directly(environment)
        if not self._needs_helmfile(environment):
            return direct
        try:
            return _Read(build_states(self._context, self.name, environment))
        except NotRun as error:
            # Between the actions of a template, a release may be switched off, or be another one's branch.
            states = [each for each in direct.states if not _has_branches(self._context.tree, each)]
            return _Read(states, str(error))


class HelmfileRelease(Source):
    def __init__(self, context: Context, helmfile: Helmfile, label: str, entries: Mapping[str, ReleaseEntry]) -> None:
        self.name, self.identity = f"{label} in {helmfile.name}", f"{join(helmfile.name, '..')}:{label}"
        self._context, self._helmfile, self._label, self.cache = context, helmfile, label, context.cache
        self._entries: dict[Variant, ReleaseEntry] = {}
        for environment, entry in entries.items():
            clusters = helmfile.clusters(environment, entry)
            for cluster in clusters:
                name = f"the environment {environment}" + (f" for {cluster}" if clusters[1:] else "")
                self._entries[Variant(name, bound=True, cluster=cluster)] = entry

    def is_affected(self, changed: Changed) -> bool:
        """It is asked only where its helmfile is affected, and then its fingerprint decides."""
        return True

    def fingerprint(self, changed: Changed) -> object:
        index, found = ChartIndex.of(self._context), []
        for variant, (spec, _, inputs, gaps, _) in self._entries.items():
            if isinstance(spec.chart, FileError) or (
                isinstance(spec.chart, str) and index.is_affected(spec.chart, changed)
            ):
                return None
            unread = [self._context.tree.files.get(each) for each in inputs] if gaps else []
            found.append((variant, spec.fingerprint(), gaps, unread))
        return found

    def variants(self) -> Sequence[Variant]:
        return list(self._entries)

    def render(self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None) -> Rendering:
        if patch:
            releases = self._helmfile.patched(tuple(patch.items())).children()
            twin = next((each for each in releases if each.name == self.name and variant in each.variants()), None)
            gone = Rendering(failure=RenderFailure("it is no longer deployed"))
            return twin.render(variant, overrides) if twin else gone
        rendering = self._renderer(variant).render(overrides)
        gaps = (Skip(self.name, each) for each in self._entries[variant].gaps)
        return rendering._replace(skipped=(*rendering.skipped, *gaps))

    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        entry = self._entries[variant]
        own = (file for file in (entry.file, *entry.inputs) if file in self._context.tree.files)
        return {**self._renderer(variant).chart_files(), **dict.fromkeys(own, FileRole.OVERRIDE)}

    def files_read(self, variant: Variant) -> Collection[str]:
        entry, helmfile = self._entries[variant], self._helmfile
        chart = ChartIndex.of(self._context).files_of(entry.spec.chart) if isinstance(entry.spec.chart, str) else ()
        return [helmfile.name, entry.file, *entry.inputs, *chart, *(helmfile.inputs if helmfile.is_run else ())]

    def files_reviewed(self, variant: Variant) -> Collection[str]:
        return self._renderer(variant).files_reviewed(self.files(variant))

    def namespace_of(self, stated: str) -> str:
        return stated or next(iter(self._entries.values())).spec.target.namespace

    def templating(self, variant: Variant) -> Templating | None:
        return self._renderer(variant).templating()

    def anchor(self, variant: Variant) -> Location:
        file, name = self._entries[variant].file, self._label.rpartition("/")[2]
        return line_with(self._context.tree, [file], name, name_pattern(name)) or Location(file, 1)

    def drop_caches(self) -> None:
        forget(self)

    @memoized
    def _renderer(self, variant: Variant) -> ReleaseRenderer:
        spec, name = self._entries[variant].spec, self._label.rpartition("/")[2]
        return ReleaseRenderer(self._context, spec, self.name, "Release", name)


def _label(release: Mapping[str, object]) -> str:
    return "/".join(filter(None, ["Release", as_text(release.get("namespace")), as_text(release.get("name"))]))


def _has_branches(tree: Tree, state: HelmfileState) -> bool:
    return bool(re.search(r"(?m)^\s*\{\{|installed:.*\{\{", text_of(tree, state.file)))
