"""The objects that a folder yields."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.git import Tree
from bot.model.rendering import RenderFailure, Rendering, UnmatchedPatch
from bot.model.review import Skip
from bot.placement.pod.workloads import Workload
from bot.placement.read.extraction import distinct
from bot.render.manifests.documents import as_yaml, joined, read_output
from bot.render.manifests.files import encrypted_skip, failure_of, is_encrypted
from bot.render.manifests.objects import Manifest, manifests_in
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.text import decode


@dataclass(frozen=True)
class Output:
    manifests: tuple[Manifest, ...] = ()
    declared: tuple[Workload, ...] = ()  # these stand in for those of charts that are out of reach
    skipped: tuple[Skip, ...] = ()
    partial: bool = False
    failure: RenderFailure | None = None  # the manifests are then those that could be had in spite of it
    unmatched_patches: tuple[UnmatchedPatch, ...] = ()
    is_volatile: bool = False

    def __add__(self, other: "Output") -> "Output":
        return Output(
            self.manifests + other.manifests,
            self.declared + other.declared,
            self.skipped + other.skipped,
            self.partial or other.partial,
            self.failure or other.failure,
            self.unmatched_patches + other.unmatched_patches,
            self.is_volatile or other.is_volatile,
        )

    def rendering(self) -> Rendering:
        read = read_output(joined((each.text, each.file) for each in self.manifests))
        return read._replace(
            workloads=distinct([*read.workloads, *self.declared]) if self.declared else read.workloads,
            failure=self.failure or read.failure,
            skipped=self.skipped,
            partial=self.partial,
            unmatched_patches=self.unmatched_patches,
            assumed=frozenset(text for each in self.manifests for text in each.assumed),
        )


def read_plain(tree: Tree, files: Iterable[str], source: str = "") -> Output:
    """The objects of plain manifest files. The first file that is not YAML is the failure."""
    manifests, skipped, failure = list[Manifest](), list[Skip](), None
    for file in files:
        try:
            if is_encrypted(data := tree.read(file)):
                skipped.append(encrypted_skip(source, file))
            elif "kind" in (text := decode(data, file)):
                text = as_yaml(text)
                yamlio.compose_all(text, file)
                manifests += manifests_in(text, file, (file,))
        except FileError as error:
            failure = failure or failure_of(tree, error)
    return Output(tuple(manifests), skipped=tuple(skipped), partial=bool(skipped), failure=failure)
