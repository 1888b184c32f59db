"""Head against head with other values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from bot.git import Changed
from bot.model.facts import FileRole, Patch, Variant
from bot.model.rendering import Layer, Rendering, Templating
from bot.model.review import Location, Review, Values
from bot.review.revisions import Revisions
from bot.review.run import review_of
from bot.review.scope import Scope
from bot.sources.base import Source
from bot.support import values as helm_values


def try_values(revisions: Revisions, values: Values) -> Review:
    scope = Scope(revisions)
    chosen = [pair for pair in scope.pairs() or scope.pairs(everything=True) if pair.after]
    scope.sides = replace(scope.sides, base=scope.sides.head)
    pairs = [pair._replace(before=pair.source, after=_WithValues(pair.source, values), touched=True) for pair in chosen]
    return review_of(scope, pairs)._replace(base=revisions.head.sha)


class _WithValues(Source):
    def __init__(self, source: Source, values: Values) -> None:
        self._source, self._values = source, values
        self.name, self.identity = source.name, source.identity

    def render(self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None) -> Rendering:
        return self._source.render(variant, helm_values.merge(self._values, overrides or {}), patch)

    def templating(self, variant: Variant) -> Templating | None:
        inner = self._source.templating(variant)
        return inner and replace(
            inner, layers=(*inner.layers, Layer(FileRole.OVERRIDE, self._values, lambda path: None))
        )

    def is_affected(self, changed: Changed) -> bool:
        return True

    def variants(self) -> Sequence[Variant]:
        return self._source.variants()

    def alternatives(self, variant: Variant, working: Sequence[Variant]) -> Iterable[Variant]:
        return self._source.alternatives(variant, working)

    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        return self._source.files(variant)

    def anchor(self, variant: Variant) -> Location:
        return self._source.anchor(variant)

    def owns_defaults(self) -> bool:
        return self._source.owns_defaults()

    def is_portable(self) -> bool:
        return self._source.is_portable()
