"""Where the charts of a revision are, and which folders each draws on. Only Chart.yaml files are read."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from bot.git import Changed, Tree
from bot.git.tree import join
from bot.render.context import Context
from bot.render.helm.chart import File, local_path, read_map
from bot.support.errors import FileError
from bot.support.shapes import as_maps

_NAME = re.compile(rb"""(?m)^(?:\xef\xbb\xbf)?name: *["']?([\w.-]+)""")
_LIBRARY = re.compile(rb"""(?m)^(?:\xef\xbb\xbf)?type: *["']?library""")


class ChartIndex:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        paths = [path for path in tree.files if path.endswith(("Chart.yaml", "requirements.yaml"))]
        real = {path: found for path in paths if (found := tree.resolve(path)) in tree.files and found}
        self._contents = dict(zip(real, tree.read_many(list(real.values())), strict=True))
        self._metadata = {
            path.rpartition("/")[0]: data
            for path, data in self._contents.items()
            if path.rpartition("/")[2] == "Chart.yaml"
        }
        self._reached: dict[Changed, Changed] = {}

    @classmethod
    def of(cls, context: Context) -> "ChartIndex":
        if cls not in context.shared:
            context.shared[cls] = cls(context.tree)
        index: ChartIndex = context.shared[cls]
        return index

    @property
    def directories(self) -> list[str]:
        return sorted(self._metadata)

    def is_library(self, directory: str) -> bool:
        return bool(_LIBRARY.search(self._metadata[directory]))

    def is_subchart(self, directory: str) -> bool:
        steps = directory.split("/")
        return any(
            step == "charts" and "/".join(steps[:index]) in self._metadata for index, step in enumerate(steps[:-1])
        )

    def identity(self, directory: str) -> str:
        """The chart's name, which survives a move. Where two charts share one, the folder."""
        name = self._names[directory]
        return name if name and self._uses[name] == 1 else directory

    def is_affected(self, directory: str, changed: Changed) -> bool:
        """Whether anything that the chart draws on changed: its folder, a link's target or a `file://` dependency."""
        if changed not in self._reached:
            inputs = Changed(path for path in changed if not self._is_readme(path))
            self._reached[changed] = inputs.through([*self._dependencies(), *self._tree.link_references()])
        return self._reached[changed].touches(self._tree.resolve(directory) or directory)

    def _is_readme(self, path: str) -> bool:
        return path.endswith((".md", ".md.gotmpl")) and path.rpartition("/")[0] in self._metadata

    @cached_property
    def _names(self) -> dict[str, str]:
        return {
            directory: found[1].decode() if (found := _NAME.search(data)) else ""
            for directory, data in self._metadata.items()
        }

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(name for directory, name in self._names.items() if not self.is_subchart(directory))

    def _dependencies(self) -> Iterator[tuple[str, str]]:
        for path, data in self._contents.items():
            if b"file://" in data:
                try:
                    entries = as_maps(read_map(File(data, path), path).get("dependencies"))
                except FileError:
                    continue  # reported when the chart is rendered
                for entry in entries:
                    if (local := local_path(join(path, ".."), entry)) is not None:
                        yield path, local
                        yield path, self._tree.resolve(local) or local
