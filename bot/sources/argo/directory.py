"""A folder that an Application deploys: with Kustomize, or as plain manifests."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from bot.git.tree import join
from bot.model.review import Skip
from bot.render.manifests.files import KUSTOMIZATION_NAMES, kustomization_in, text_of
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import Output, read_plain
from bot.sources.gitops.deployed import GraphPosition
from bot.sources.gitops.folder import Folder
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.words import code

_MOST_CHOICES = 1000
_EDITS = ("namePrefix", "nameSuffix", "namespace", "patches", "components", "commonAnnotations")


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
        if given.get("ignoreMissingComponents"):
            tree, named = self.context.tree, as_texts(given.get("components"))
            edits["components"] = [each for each in named if kustomization_in(tree, join(self.folder, each))]
        if pairs := as_map(given, "commonLabels"):
            selectors, templates = not given.get("labelWithoutSelector"), bool(given.get("labelIncludeTemplates"))
            edits["labels"] = [{"pairs": pairs, "includeSelectors": selectors, "includeTemplates": templates}]
        if images := as_texts(given.get("images")):
            edits["images"] = list(map(_image, images))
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
        tree = self.context.tree
        files = [each for each in self.layout.resources if "+argocd:skip-file-rendering" not in text_of(tree, each)]
        skipped = tuple(Skip(self.name, f"{code(file)} is Jsonnet, which was not run") for file in self._unbuilt())
        return read_plain(tree, dict.fromkeys(files), self.name) + Output(skipped=skipped)

    def _unbuilt(self) -> Sequence[str]:
        return [join(self.folder, name) for name in self._names() if name.endswith(".jsonnet")]


def _image(override: str) -> dict[str, str]:
    """An entry of Kustomize's `images`, from `name=new:tag` or `name:tag`."""
    old, _, new = override.rpartition("=")
    new, _, pinned = new.partition("@")
    name, tag = re.split(r":(?=[^/]*$)|$", new, maxsplit=1)
    entry = {"name": old or name, "newName": name, "newTag": tag, "digest": pinned}
    return {key: value for key, value in entry.items() if value}


def _matches(pattern: str, name: str) -> bool:
    """Whether a name matches a glob of Argo CD's, in which `*` crosses folders and each `{a,b}` offers a choice."""
    patterns = [pattern]
    for each in patterns:
        if (choice := re.search(r"\{([^{}]*)\}", each)) and len(patterns) < _MOST_CHOICES:
            patterns += [each[: choice.start()] + one.strip() + each[choice.end() :] for one in choice[1].split(",")]
    return any(fnmatchcase(name, each) for each in patterns)
