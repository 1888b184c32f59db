"""A folder that an Application deploys: with Kustomize, or as plain manifests."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from bot.model.review import Skip
from bot.render.manifests.files import KUSTOMIZATION_NAMES, failure_of
from bot.render.manifests.objects import Manifest, manifests_in
from bot.render.manifests.output import Output
from bot.sources.gitops.deployed import GraphPosition
from bot.sources.gitops.folder import Folder
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.text import decode
from bot.support.words import code

_EDITS = ("namePrefix", "nameSuffix", "namespace", "patches", "components")


class Overlay(Folder):
    manifest: Manifest

    def __init__(
        self, position: GraphPosition, label: str, manifest: Manifest, folder: str, source: Mapping[str, Any]
    ) -> None:
        super().__init__(position, label, manifest, folder)
        self._source = source

    def _edits(self) -> Mapping[str, Any]:
        given = as_map(self._source, "kustomize")
        edits = {key: given[key] for key in _EDITS if given.get(key)}
        if replicas := [each for each in as_maps(given.get("replicas")) if as_text(each.get("count")).isdigit()]:
            edits["replicas"] = [
                {"name": each.get("name"), "count": int(as_text(each["count"])[:9])} for each in replicas
            ]
        if pairs := as_map(given, "commonLabels"):
            edits["labels"] = [{"pairs": pairs, "includeSelectors": not given.get("labelWithoutSelector")}]
        return edits


class Directory(Overlay):
    def _edits(self) -> Mapping[str, Any]:
        names = [name for name in self._names() if not name.endswith(".jsonnet") and name not in KUSTOMIZATION_NAMES]
        return {"resources": [f"./{name}" for name in names]}

    def _names(self) -> list[str]:
        options = as_map(self._source, "directory")
        include, exclude = as_text(options.get("include")), as_text(options.get("exclude"))
        return [
            name
            for name, real in sorted(self.context.tree.under(self.folder).items())
            if real
            and name.endswith((".yaml", ".yml", ".json", ".jsonnet"))
            and (options.get("recurse") is True or "/" not in name)
            and (not include or _matches(include, name))
            and not _matches(exclude, name)
        ]

    def _build(self) -> Output:
        tree, manifests = self.context.tree, list[Manifest]()
        try:
            for file in dict.fromkeys(self.layout.resources):
                source = decode(tree.read(file), file)
                if "kind" in source and "+argocd:skip-file-rendering" not in source:
                    yamlio.compose_all(source, file)
                    manifests += manifests_in(source, file, (file,))
        except FileError as error:
            return Output(failure=failure_of(tree, error))
        jsonnet = [name for name in self._names() if name.endswith(".jsonnet")]
        skipped = tuple(Skip(self.name, f"{code(name)} is Jsonnet, which was not run") for name in jsonnet)
        return Output(tuple(manifests), skipped=skipped)


def _matches(pattern: str, name: str) -> bool:
    """Whether a name matches a glob of Argo CD's, in which `*` crosses folders and `{a,b}` offers a choice."""
    choice = re.fullmatch(r"(.*?)\{([^{}]*)\}(.*)", pattern)
    patterns = [choice[1] + each.strip() + choice[3] for each in choice[2].split(",")] if choice else [pattern]
    return any(fnmatchcase(name, each) for each in patterns)
