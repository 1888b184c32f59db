"""A source that cannot be rendered, and says why."""

from collections.abc import Sequence

from bot.git import Changed
from bot.model.rendering import RenderFailure, Rendering, Variant
from bot.model.review import Location, Skip, Values
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest
from bot.sources.gitops.deployed import Deployed, GraphPosition


class UnrenderableSource(Deployed):
    manifest: Manifest

    def __init__(
        self,
        position: GraphPosition,
        label: str,
        manifest: Manifest,
        why: str | RenderFailure,
        watched: Sequence[str] = (),
    ) -> None:
        """`watched` are more files that its content depends on."""
        super().__init__(position, label, manifest, None)
        self._why, self._watched = why, watched

    def _fingerprint(self, changed: Changed) -> object:
        return self.manifest.text, [self.context.tree.files.get(each) for each in self._watched]

    def _borrowed(self) -> Sequence[str]:
        return self._watched

    def anchor(self, variant: Variant) -> Location:
        return Lines(self.context.tree, self.manifest).nearest(("metadata", "name"))

    def _render(self, overrides: Values | None) -> Rendering:
        if isinstance(self._why, RenderFailure):
            return Rendering(failure=self._why)
        return Rendering(skipped=(Skip(self.name, self._why),), partial=True)
