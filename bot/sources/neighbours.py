"""A chart's variants in view of the repository's other sources."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from bot.git import Changed
from bot.git.tree import is_within, join
from bot.model.rendering import Variant
from bot.render.context import Context
from bot.render.manifests.files import content, read_map
from bot.sources.base import Source
from bot.sources.charts.index import ChartIndex
from bot.sources.charts.source import ChartFolder
from bot.sources.charts.variants import site_variant
from bot.sources.gitops.graph import graph_of
from bot.sources.gitops.scan import is_sample
from bot.support.errors import FileError
from bot.support.memo import memoized, once
from bot.support.shapes import as_maps

_VALUES_FILE = re.compile(r"(?i)(^|[-_./])values([-_./].*)?\.ya?ml$")


def with_neighbours(context: Context, sources: Sequence[Source]) -> list[Source]:
    others = [each for each in sources if not isinstance(each, ChartFolder)]
    is_alone = len(sources) - len(others) == 1
    return [
        ChartAmongOthers(context, each.directory, others, is_alone) if isinstance(each, ChartFolder) else each
        for each in sources
    ]


def files_of(sources: Iterable[Source]) -> Iterator[str]:
    """The files that those sources and all below them read, but for those of tests and examples."""
    for source in sources:
        for variant in source.variants():
            if not is_sample(source.anchor(variant).path):
                yield from source.files(variant)
        yield from files_of(source.children())


class ChartAmongOthers(ChartFolder):
    def __init__(self, context: Context, directory: str, others: Sequence[Source], is_alone: bool) -> None:
        """`is_alone`: it is the repository's only chart."""
        super().__init__(context, directory)
        self._others, self._is_alone = others, is_alone

    def is_affected(self, changed: Changed) -> bool:
        if super().is_affected(changed):
            return True
        return any(map(self._may_be_its_values, changed)) and not changed.isdisjoint(self._outside_files)

    @memoized
    def variants(self) -> Sequence[Variant]:
        own = super().variants()
        outside = (site_variant(self._context, self.directory, file) for file in self._outside_files)
        return [*(each for each in own if not self._is_left_to_applications(each)), *outside]

    def _is_left_to_applications(self, variant: Variant) -> bool:
        """Whether Applications install it. They know the parameters too, and the cluster must not get it twice."""
        if variant.expected or not variant.bound:
            return False
        installers = graph_of(self._context).installers.get(self.directory, ())
        # Without a file of its own, or with one of `ci/`, it is bound only for being a chart that never leaves home.
        is_stand_in = variant.name.startswith(("defaults", "ci/"))
        found = (each.installation() for each in installers if not each.is_parent())
        return any(each and (is_stand_in or variant.files[-1] in each.files) for each in found)

    @once
    def _outside_files(self) -> list[str]:
        """The values files outside the only chart's folder that no other source reads."""
        found = list(filter(self._may_be_its_values, self._context.tree.files)) if self._is_alone else []
        return sorted(set(found).difference(files_of(self._others))) if found else []

    @memoized
    def _may_be_its_values(self, file: str) -> bool:
        """Whether it is named as values are, and most of its keys are the chart's. It may be for a remote chart."""
        if not (self._is_alone and _VALUES_FILE.search(file)) or is_within(file, self.directory) or is_sample(file):
            return False
        entry, tree = self._context.config.chart(self.directory), self._context.tree
        if entry is None or entry.values or file in (join(self.directory, each) for each in entry.base_values):
            return False
        with suppress(FileError):
            names = (join(self.directory, "values.yaml"), join(self.directory, "Chart.yaml"), file)
            defaults, metadata, given = (read_map(content(tree, each), each) for each in names)
            parts = (each.get("alias") or each.get("name") for each in as_maps(metadata.get("dependencies")))
            known = {str(key).lower() for key in (*defaults, *parts)}
            is_of_other_chart = any(is_within(file, each) for each in ChartIndex.of(self._context).directories)
            return not is_of_other_chart and 2 * sum(str(key).lower() in known for key in given) > len(given)
        return False
