"""The generators of an ApplicationSet: each gives the parameters of some Applications."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from bot.git import Tree
from bot.git.tree import glob_matches, join
from bot.placement.pod.constraints import UNKNOWN, Requirement
from bot.placement.pod.parsing import label_selector
from bot.placement.pod.workloads import Raw
from bot.render.manifests.documents import as_yaml
from bot.render.manifests.files import folders_above
from bot.render.manifests.objects import Manifest, masked
from bot.sources.argo.templates import fill, flattened, parsed
from bot.sources.gitops.repository import ClusterRepository
from bot.support import limits, values, yamlio
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.text import decode
from bot.support.words import code

_CLUSTER_METADATA = re.compile(r"""metadata\.(labels|annotations)(?:\.|[\s\\"']+)([\w./-]+)""")
_NESTING = 2


class NotExpanded(Exception):
    """A generator needs what only the cluster or another service knows. The message is a sentence on that."""

    def __init__(self, kind: str, why: str = "") -> None:
        super().__init__(f"its {code(kind)} generator was not expanded{why and ': '}{why}")


class ParameterSet(NamedTuple):
    parameters: Raw
    files: tuple[str, ...] = ()  # those that the parameters were read from


class Generators:
    """Expands the generators of one ApplicationSet. Its methods raise NotExpanded, TemplateError and FileError."""

    def __init__(self, repository: ClusterRepository, manifest: Manifest) -> None:
        self._repository, self._context, self._manifest = repository, repository.context, manifest
        self.is_go = manifest.spec.get("goTemplate") is True

    def rows(self, generator: Raw, outer: Raw | None = None, depth: int = 0) -> list[ParameterSet]:
        """`outer` are the parameters from the first half of a matrix."""
        kind = kind_of(generator)
        options = as_map(generator, kind)
        if kind == "list":
            listed = parsed(as_text(options.get("elementsYaml")), "elementsYaml")
            rows = [ParameterSet(each) for elements in (options.get("elements"), *listed) for each in as_maps(elements)]
        elif kind == "clusters":
            rows = self._clusters(options)
        elif kind == "git":
            rows = self._git(options)
        elif kind in ("matrix", "merge") and depth < _NESTING:
            children = as_maps(options.get("generators"))
            keys = as_texts(options.get("mergeKeys"))
            rows = self._matrix(children, depth + 1) if kind == "matrix" else self._merge(children, keys, depth + 1)
        else:
            raise NotExpanded(kind)
        _check_count(rows, kind)
        if given := as_map(options, "values"):
            filled = fill(self._context, given, [{**(outer or {}), **each.parameters} for each in rows], self.is_go)
            rows = [
                ParameterSet({**row.parameters, "values": own}, row.files)
                for row, own in zip(rows, filled, strict=True)
            ]
        selector = label_selector(generator.get("selector")) or ()
        return [row for row in rows if _selects(selector, flattened(row.parameters), kind)]

    def _clusters(self, options: Raw) -> list[ParameterSet]:
        """The clusters of the config. Only Argo CD knows their labels and annotations."""
        config = self._context.config
        if any(as_map(options, "selector").values()):
            raise NotExpanded("clusters")
        metadata: dict[str, dict[str, str]] = {"labels": {}, "annotations": {}}
        for part, key in _CLUSTER_METADATA.findall(self._manifest.text):
            metadata[part][key] = UNKNOWN
        found = [
            {
                "name": name,
                "nameNormalized": _normalized(name),
                "server": f"https://{'kubernetes.default.svc' if name in (config.home, 'in-cluster') else name}",
                "project": "",
                "metadata": metadata,
            }
            for name in [each.name for each in config.clusters] or ["in-cluster"]
        ]
        return [ParameterSet({"clusters": found})] if options.get("flatList") else list(map(ParameterSet, found))

    def _git(self, options: Raw) -> list[ParameterSet]:
        tree, by_folder = self._context.tree, bool(options.get("directories"))
        entries = as_maps(options.get("directories" if by_folder else "files"))
        patterns = [(as_text(each.get("path")), each.get("exclude") is True) for each in entries]
        if by_folder:
            # Argo CD does not look into hidden folders.
            paths = {folder for path in tree.files for folder in folders_above(path) if "/." not in f"/{folder}"}
        else:
            paths = set(tree.files)
        matches = _matches_folder if by_folder else _matches_file
        found = [
            path
            for path in sorted(paths)
            if {excludes for pattern, excludes in patterns if matches(pattern, path)} == {False}
        ]
        evidence = found[0] if found else patterns[0][0] if patterns else ""
        if not (patterns and self._repository.is_own(as_text(options.get("repoURL")), evidence)):
            raise NotExpanded("git" if by_folder else "git files")
        prefix = as_text(options.get("pathParamPrefix"))
        if by_folder:
            return [ParameterSet(self._of_path(prefix, path, "")) for path in found]
        return [
            ParameterSet({**each, **self._of_path(prefix, *path.rpartition("/")[::2])}, (path,))
            for path in found
            for each in _objects(tree, path)
        ]

    def _of_path(self, prefix: str, folder: str, filename: str) -> Raw:
        steps = (folder or ".").split("/")
        names = {"basename": steps[-1]} | ({"filename": filename} if filename else {})
        names |= {f"{key}Normalized": _normalized(value) for key, value in names.items()}
        own: dict[str, Any] = (
            {"path": {"path": folder or ".", "segments": steps, **names}}
            if self.is_go
            else {"path": folder or "."}
            | {f"path.{key}": value for key, value in names.items()}
            | {f"path[{index}]": step for index, step in enumerate(steps)}
        )
        return {prefix: own} if prefix else own

    def _matrix(self, children: Sequence[Raw], depth: int) -> list[ParameterSet]:
        """Each row of the first generator with each of the second, which may use the first one's parameters."""
        if len(children) != 2:
            raise NotExpanded("matrix")
        firsts, kind = self.rows(children[0], depth=depth), kind_of(children[1])
        options = dict(as_map(children[1], kind))
        kept = {key: options.pop(key) for key in ("values", "template") if key in options}
        seconds = fill(self._context, {**children[1], kind: options}, [each.parameters for each in firsts], self.is_go)
        rows: list[ParameterSet] = []
        for first, second in zip(firsts, seconds, strict=True):
            for row in self.rows(values.merge(second, {kind: kept}), first.parameters, depth):
                rows.append(ParameterSet(values.merge(row.parameters, first.parameters), first.files + row.files))
            _check_count(rows, "matrix")
        return rows

    def _merge(self, children: Sequence[Raw], keys: Sequence[str], depth: int) -> list[ParameterSet]:
        """The rows of the first generator, each overridden by the later rows that have the same `keys`."""

        def identity(row: ParameterSet) -> tuple[str | None, ...]:
            return tuple(map(flattened(row.parameters).get, keys))

        if not (children and keys):
            raise NotExpanded("merge")
        rows = {identity(row): row for row in self.rows(children[0], depth=depth)}
        for row in (row for child in children[1:] for row in self.rows(child, depth=depth)):
            if earlier := rows.get(identity(row)):
                rows[identity(row)] = ParameterSet(
                    values.merge(earlier.parameters, row.parameters), earlier.files + row.files
                )
        return list(rows.values())


def kind_of(generator: Raw) -> str:
    return next((key for key in generator if key != "selector"), "")


def _check_count(rows: Sequence[ParameterSet], kind: str) -> None:
    if len(rows) > limits.GENERATED_APPLICATIONS:
        raise NotExpanded(kind, f"it gives more than the limit of {limits.GENERATED_APPLICATIONS} Applications")


def _selects(selector: Sequence[Requirement], parameters: Mapping[str, str], kind: str) -> bool:
    if any(UNKNOWN in parameters.get(each.key, "") for each in selector):
        raise NotExpanded(kind)
    return all(each.matches(parameters.get(each.key)) for each in selector)


def _matches_folder(pattern: str, folder: str) -> bool:
    return glob_matches(pattern.replace("**", "*"), folder)


def _matches_file(pattern: str, file: str) -> bool:
    """By default the pattern is a pathspec of git, in which `*` crosses folders."""
    return fnmatchcase(file, join("", pattern)) or ("**" in pattern and glob_matches(pattern, file))


def _objects(tree: Tree, path: str) -> list[Raw]:
    """The sets of parameters in a file: a map, or a list of maps."""
    documents = yamlio.load_all(as_yaml(masked(decode(tree.read(path), path))), path) or [{}]
    return as_maps(documents[0] if isinstance(documents[0], list) else documents[:1])


def _normalized(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower()).strip("-.")
