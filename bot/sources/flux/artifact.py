"""Which files of this repository are left out of the artifact that Flux builds from."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from bot.git import Tree
from bot.git.tree import is_within, join
from bot.render.manifests.files import text_of
from bot.sources.gitops.repository import ClusterRepository
from bot.support.memo import memoized
from bot.support.shapes import as_text, as_texts

if TYPE_CHECKING:
    from pathspec import PathSpec

NAME = ".sourceignore"
# What Flux leaves out where the repository gives no pattern of its own, as far as it can pass for a manifest.
_BY_DEFAULT = re.compile(r"(^|/)(\.github/|\.circleci/|\.(sops|flux)\.yaml$|\.(drone|gitlab-ci|goreleaser)\.yml$)")
_MOST_WILDCARDS = 6  # a pattern becomes a regex, whose time grows with each

Patterns = list[tuple[str, "PathSpec[Any]"]]  # each with the folder that it is relative to; the last one wins


class Artifact:
    """The artifact of the GitRepositories that have one name."""

    def __init__(self, repository: ClusterRepository, name: str) -> None:
        tree = repository.context.tree
        sources = [each for each in repository.written("GitRepository") if each.name == name]
        # Two clusters may each have their own. Where those differ, neither is relied on.
        specs = [{key: each.spec.get(key) for key in ("ignore", "sparseCheckout")} for each in sources]
        spec = specs[0] if specs and all(each == specs[0] for each in specs) else {}
        ignore_files = [folder + NAME for folder, _ in _patterns_of(tree)]
        self._patterns = _patterns_of(tree) + ([("", _parse(as_text(spec["ignore"])))] if spec.get("ignore") else [])
        self._checked_out = [join("", each) for each in as_texts(spec.get("sparseCheckout"))] or [""]
        self.includes_others = any(each.spec.get("include") for each in sources)
        self.files = [*ignore_files, *(each.file for each in sources if any(spec.values()))]

    @staticmethod
    @memoized
    def of(repository: ClusterRepository, name: str) -> "Artifact":
        return Artifact(repository, name)

    def lacks(self, path: str) -> bool:
        if not any(is_within(path, folder) for folder in self._checked_out):
            return True
        return _is_excluded(self._patterns, path) if self._patterns else bool(_BY_DEFAULT.search(path))


def _parse(text: str) -> "PathSpec[Any]":
    from pathspec import PathSpec

    patterns = PathSpec.from_lines("gitignore", [])
    for line in text.splitlines():
        with suppress(ValueError, re.error):  # Flux skips a pattern that is none
            patterns += PathSpec.from_lines("gitignore", [line] if line.count("*") <= _MOST_WILDCARDS else [])
    return patterns


def is_ignored(tree: Tree, path: str) -> bool:
    """Whether a `.sourceignore` leaves the file out."""
    return _is_excluded(_patterns_of(tree), path)


@memoized
def _patterns_of(tree: Tree) -> Patterns:
    files = sorted((path for path in tree.files if path.rpartition("/")[2] == NAME), key=len)
    return [(path.removesuffix(NAME), _parse(text_of(tree, path))) for path in files]


def _is_excluded(patterns: Patterns, path: str) -> bool:
    nearest_first = [(folder, each) for folder, each in reversed(patterns) if path.startswith(folder)]
    verdicts = (each.check_file(path.removeprefix(folder)).include for folder, each in nearest_first)
    return next((each for each in verdicts if each is not None), False)
