"""The objects that a folder yields."""

from dataclasses import dataclass, replace

from bot.model.facts import RenderFailure
from bot.model.rendering import Rendering
from bot.model.review import Skip
from bot.placement.extraction import distinct
from bot.placement.workloads import Workload
from bot.render.manifests.documents import joined, read_output
from bot.render.manifests.objects import Manifest


@dataclass(frozen=True)
class Output:
    manifests: tuple[Manifest, ...] = ()
    declared: tuple[Workload, ...] = ()  # these stand in for those of charts that are out of reach
    skipped: tuple[Skip, ...] = ()
    partial: bool = False
    failure: RenderFailure | None = None

    def __add__(self, other: "Output") -> "Output":
        return Output(
            self.manifests + other.manifests,
            self.declared + other.declared,
            self.skipped + other.skipped,
            self.partial or other.partial,
            self.failure or other.failure,
        )

    def rendering(self) -> Rendering:
        if self.failure:
            return Rendering(failure=self.failure)
        read = read_output(joined((each.text, each.file) for each in self.manifests))
        workloads = distinct([*read.workloads, *self.declared]) if self.declared else read.workloads
        return replace(read, workloads=workloads, skipped=self.skipped, partial=self.partial)
