"""Nomad job files as sources."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from bot.config import Config, JobConfig
from bot.git import Changed, Tree
from bot.git.tree import is_under, join
from bot.model.rendering import FileRole, Patch, Rendering, Variant
from bot.model.review import Location, Values
from bot.nomad.groups import TaskGroup
from bot.render.context import Context
from bot.render.manifests.files import content, encrypted_skip, is_encrypted, text_of
from bot.render.nomad.files import Files
from bot.scheduling import BaseWorkload
from bot.sources.base import Source
from bot.sources.gitops.scan import is_sample
from bot.support.errors import FileError
from bot.support.memo import forget, memoized

if TYPE_CHECKING:
    from bot.render.nomad.job import Job

_NOMAD = "nomad"
_UNLISTED = "Nomad"  # a job's cluster where the config lists none for it, so that the review can say so
_USUAL = (".hcl", ".job", ".nomad")
# Prose and programs quote jobs, and the rest is not text.
_NEVER = tuple(
    ".md .mdx .rst .adoc .html .py .go .rs .js .ts .tsx .java .c .h .rb .sh .css .svg .png .jpg .jpeg .gif .webp .ico"
    " .pdf .gz .tgz .zip .jar .woff .woff2 .ttf .mp4".split()
)
_JOB = re.compile(r"""(?m)^([ \t]*)job[ \t]+(?:"([^\n]{1,200})"|([\w-]{1,200}|[\[{]{2}[^\n]{1,200}[]}]{2}))[ \t]*\{""")
_JSON_JOB = re.compile(
    r"""\s*\{(?=[\s\S]*"(?:TaskGroups|group)"\s*:)(?=[\s\S]*"(?:[Jj]ob|TaskGroups)"\s*:)[\s\S]*"[Dd]river"\s*:"""
)
_OPENS_AS_HCL = re.compile(r"(?:\s|(?:#|//)[^\n]*|/\*(?s:.*?)\*/|\{[%#{][^\n]*)*+(?:job|variables?|locals)\b")
_PARTS = re.compile(r"(?m)^[ \t]*(?:group|task|dynamic)[ \t]+\S[^\n]*\{")
_PLACING = re.compile(
    rb"""\b(?:task +"[^\n]{1,200}" *\{[^{}]{0,500}\bdriver|constraint *\{[^{}]{0,500}\battribute) *="""
)
_MAY_READ = re.compile(r"\bfile(?:base64|exists|set)?\s*(?:\(|/\*)")
_PACK_PART = re.compile(r"(?!metadata\.hcl)[^/]*\.hcl|templates/_[^/]*\.tpl|deps/.*\.(hcl|tpl)")
_PLACING_VARIABLE = re.compile(r"""(?m)^(?:variable +"|[\w.]*)(?:datacenters|constraints?|node_pool)(?:"| *=)""")
_COMPUTED_PATH = re.compile(r'fileset|file\w{0,6}\s*\((?!\s*"[^"$]*"\s*\))')


def holds_job(tree: Tree, path: str) -> bool:
    """Whether the file is a job file, or holds a task or a constraint in some other way, as Terraform can.

    So does a file of variables that has a placement field's name.
    """
    if path.endswith((".hcl", ".vars")) and _PLACING_VARIABLE.search(text_of(tree, path)):
        return True
    data = b"" if path.endswith(_NEVER) else content(tree, path)
    has_part = (b"task" in data or b"constraint" in data) and b"=" in data and _PLACING.search(data)
    return bool(has_part) or _job_name(tree, path) is not None


def _job_name(tree: Tree, path: str) -> str | None:
    data = b"" if path.endswith(_NEVER) else content(tree, path)
    if not (b"job" in data or b"TaskGroups" in data or b"j\0o\0b" in data):
        return None
    return job_name(path, text_of(tree, path))


def job_name(path: str, text: str) -> str | None:
    """The job's name, if the text has a `job` block at its top level."""
    if _JSON_JOB.match(text) and "apiVersion" not in text:
        return path
    found = _JOB.search(text) if "job " in text or "job\t" in text else None
    if not found or not (path.endswith(_USUAL) or _PARTS.search(text)):
        return None
    # Terraform and YAML files can hold a job in a string.
    if not _OPENS_AS_HCL.match(text) and (found[1] or not _PARTS.search(text)):
        return None
    before = text[: found.start()]
    return None if re.search(r'(?m)^(resource|module|data) +"', before) else found[2] or found[3]


def find_job_files(tree: Tree, config: Config, also: Collection[str] | None = None) -> dict[str, str]:
    """The name of the job in each job file. With `also`, only files with a usual name and those are opened."""
    paths = [
        path
        for path in tree.files
        if (also is None or path.endswith(_USUAL) or ".nomad" in path or path in also) and not path.endswith(_NEVER)
    ]
    paths = [path for path in paths if _is_deployed(config, path)]
    with suppress(FileError):
        tree.read_many(paths)  # in one exchange with git, which keeps them
    return {path: name for path in sorted(paths) if (name := _job_name(tree, path)) is not None}


def discover(context: Context, changed: Collection[str], everywhere: bool) -> list[Source]:
    """The job files. Unless the config shows Nomad, an unusual name is only looked for among the changed files."""
    config = context.config_for(_NOMAD)
    runs_nomad = config.nomad or _NOMAD in context.schedulers.values()
    found = find_job_files(context.tree, config, None if everywhere or runs_nomad else changed)
    # A job file whose `job` line a change breaks is still one.
    for path in (each for each in changed if each not in found and each in context.tree.files):
        name = _job_name(context.trusted, path) if _is_deployed(config, path) else None
        if name is not None and _PARTS.search(text_of(context.tree, path)):
            found[path] = name
    return [JobFile(context, path, name) for path, name in found.items()]


def _is_deployed(config: Config, path: str) -> bool:
    listed = [*(each.path for each in config.nomad), *(one for each in config.clusters for one in each.paths)]
    return not is_sample(path, listed)


class JobFile(Source):
    adds_to_state = False

    def __init__(self, context: Context, path: str, job: str) -> None:
        self.name, self.identity, self._context = path, f"job {job}", context
        self._config = context.config_for(_NOMAD)

    def is_affected(self, changed: Changed) -> bool:
        if self._is_edited(changed):
            return True
        tree = self._context.tree
        if not _MAY_READ.search(text_of(tree, self.name)):
            return False
        # It may read a changed file. This errs on the side of yes, and `fingerprint` then tells for certain.
        text = "".join(text_of(tree, each) for each in self._inputs())
        is_named = any(path.rpartition("/")[2] in text for path in changed)
        return is_named or (changed.touches(join(self.name, "..")) and bool(_COMPUTED_PATH.search(text)))

    def fingerprint(self, changed: Changed) -> object:
        return None if self._is_edited(changed) else [(each, self.render(each)) for each in self.variants()]

    def _inputs(self) -> list[str]:
        return [self.name, *self._pack_files(), *(file for variant in self.variants() for file in variant.files)]

    def _pack_files(self) -> list[str]:
        """The variables and helpers of the nomad-pack that it is a template of. What they fill in is unknown."""
        tree, pack = self._context.tree, join(self.name, "../..")
        if not (self.name.endswith(".tpl") and tree.exists(join(pack, "metadata.hcl"))):
            return []
        return [join(pack, name) for name in tree.under(pack) if _PACK_PART.fullmatch(name)]

    def _is_edited(self, changed: Changed) -> bool:
        return any(each in changed or self._context.tree.resolve(each) in changed for each in self._inputs())

    @memoized
    def variants(self) -> Sequence[Variant]:
        config = self._config
        holding = [each.name for each in config.clusters if is_under(each.paths, self.name)]
        return [self._variant(each) for each in holding] or [
            self._variant(config.home if config.clusters else _UNLISTED)
        ]

    def _variant(self, cluster: str | None) -> Variant:
        entries = self._entries(cluster)
        return Variant(
            "defaults" if cluster in (None, self._config.home, _UNLISTED) else f"the variables for {cluster}",
            tuple(file for each in entries for file in each.var_files),
            {name: value for each in entries for name, value in each.vars.items()},
            bound=True,
            cluster=cluster,
            scheduler=_NOMAD,
        )

    def _entries(self, cluster: str | None) -> list[JobConfig]:
        """The config's entries for it. If head drops them all, base's hold for as long as their files remain."""

        def own(config: Config | None) -> list[JobConfig]:
            entries = config.nomad if config else ()
            return [each for each in entries if is_under([each.path], self.name) and each.cluster in (None, cluster)]

        context = self._context
        dropped = (
            each._replace(lines=()) for each in own(context.earlier) if all(map(context.tree.exists, each.var_files))
        )
        return own(context.config) or list(dropped)

    def render(
        self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None
    ) -> Rendering[TaskGroup]:
        """`overrides` set variables."""
        if overrides or patch:
            return self._read(self._context.patched(patch), variant, overrides or {}).rendering
        return self._job(variant.name).rendering

    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        return {self.name: FileRole.TEMPLATE} | dict.fromkeys(self._present(variant.files), FileRole.OVERRIDE)

    def files_read(self, variant: Variant) -> Collection[str]:
        found = [self.name, *variant.files, *self._pack_files(), *self._job(variant.name).files]
        return [*found, *filter(None, map(self._context.tree.resolve, found))]

    files_reviewed = files_read

    def anchor(self, variant: Variant) -> Location:
        return Location(self.name, 1)

    def line_of(
        self, variant: Variant, workload: BaseWorkload, field: str, text: str, near: str = ""
    ) -> Location | None:
        assert isinstance(workload, TaskGroup)
        return self._job(variant.name).line_of(workload, field, text, near)

    def drop_caches(self) -> None:
        forget(self)

    def _present(self, paths: Iterable[str]) -> Iterable[str]:
        return filter(self._context.tree.exists, paths)

    @memoized
    def _job(self, variant: str) -> "Job":
        return self._read(self._context, next(each for each in self.variants() if each.name == variant), {})

    def _read(self, context: Context, variant: Variant, overrides: Values) -> "Job":
        # These import tree-sitter, which is slow to load.
        from bot.render.nomad.job import Job, failed, read_job
        from bot.render.nomad.variables import read_var_file, stated

        tree, lines = context.tree, {name: at for each in self._entries(variant.cluster) for name, at in each.lines}
        if encrypted := [path for path in variant.files if is_encrypted(content(tree, path))]:
            return Job(Rendering(skipped=(encrypted_skip(self.name, encrypted[0]),), partial=True))
        try:
            var_files = [read_var_file(path, tree.read(path)) for path in variant.files]
            data = tree.read(self.name)
        except FileError as error:
            return failed(self.name, error)
        if inline := {**variant.inline, **overrides}:
            var_files.append(stated(context.config.path, inline, lines))
        return read_job(self.name, data, var_files, Files.in_tree(tree, self.name), context.cache)
