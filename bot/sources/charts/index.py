"""Where the charts of a revision are, and which folders each draws on. No chart is loaded to tell."""

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property

from bot.git import Changed, Tree
from bot.git.tree import join
from bot.render.context import Context
from bot.render.helm.chart import local_path
from bot.render.manifests.files import read_map, text_of
from bot.support.errors import FileError
from bot.support.memo import memoized
from bot.support.shapes import as_maps
from bot.support.text import decode

# These search a text that starts with a line break, which is many times quicker than `^`.
_NAME = re.compile(r"""\nname: *["']?([\w.-]+)""")
_LIBRARY = re.compile(r"""\ntype: *["']?library""")
_STARTERS = re.compile(r"(?i)starter|scaffold|skeleton|boilerplate|template")
_VARIANT_FILE = re.compile(r"(values-[^/]+|values/.+|ci/.+)\.ya?ml$")
# A use of `.Files`, unless the start of its path shows that it opens none of those.
_MAY_OPEN_VALUES = re.compile(r"""\.Files\b(?!\.\w+ +(?:\(printf +)?"(?!values|ci)\w[\w.-]+)""")


class ChartIndex:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        paths = [path for path in tree.files if path.endswith(("Chart.yaml", "requirements.yaml"))]
        real = {path: found for path in paths if (found := tree.resolve(path)) in tree.files and found}
        self._contents = dict(zip(real, tree.read_many(list(real.values())), strict=True))
        self._metadata = {
            path.rpartition("/")[0]: "\n" + decode(data, errors="replace")
            for path, data in self._contents.items()
            if path.rpartition("/")[2] == "Chart.yaml"
        }

    @staticmethod
    @memoized
    def of(context: Context) -> "ChartIndex":
        return ChartIndex(context.tree)

    @property
    def directories(self) -> list[str]:
        return sorted(self._metadata)

    def is_library(self, directory: str) -> bool:
        return bool(_LIBRARY.search(self._metadata[directory]))

    def is_starter(self, directory: str) -> bool:
        """Whether it is a pattern for `helm create --starter`, which is never installed."""
        files = self._tree.under(directory).values() if _STARTERS.search(directory) else ()
        texts = (text_of(self._tree, file) for file in files if file and not file.endswith(".md"))
        return "<CHARTNAME>" in self._metadata[directory] or any("<CHARTNAME>" in each for each in texts)

    def is_subchart(self, directory: str) -> bool:
        """Whether it lies in the `charts` folder of another chart."""
        above = f"/{directory}"
        while "/charts/" in above:
            above = above.rpartition("/charts/")[0] + "/"
            if above[1:-1] in self._metadata:
                return True
        return False

    def identity(self, directory: str) -> str:
        """The chart's name, which survives a move. Where two charts share one, the folder."""
        name = self._names[directory]
        return name if name and self._uses[name] == 1 else directory

    def is_affected(self, directory: str, changed: Changed) -> bool:
        """Whether anything that the chart uses changed: its folder, a link's target or a `file://` dependency."""
        return self._reached(changed).touches(self._tree.resolve(directory) or directory)

    def is_affected_but_for_values(self, directory: str, changed: Changed) -> bool:
        """The same for one installation of the chart, which the values files of other environments do not alter."""
        if not self.is_affected(directory, changed):
            return False
        rest = self._without_values_files(directory, changed)
        return self.is_affected(directory, rest)

    @memoized
    def _without_values_files(self, directory: str, changed: Changed) -> Changed:
        files = self._tree.under(directory)
        own = {join(directory, name) for name in files if _VARIANT_FILE.match(name)} - self._link_targets
        texts = (text_of(self._tree, file) for file in self.files_of(directory) if file not in own)
        if own.isdisjoint(changed) or any(map(_MAY_OPEN_VALUES.search, texts)):
            return changed
        return Changed(changed - own)

    @cached_property
    def _link_targets(self) -> set[str]:
        return {target for _, target in self._tree.link_references()}

    @memoized
    def files_of(self, chart: str) -> list[str]:
        """The files of a chart's folder or archive, of its `file://` dependencies, and of the links among them."""
        tree, folders, found = self._tree, [chart], {chart, self._tree.resolve(chart) or chart}
        for folder in folders:
            found.update(path for name, real in tree.under(folder).items() for path in (join(folder, name), real or ""))
            folders += {local for path, local in self._dependencies if path in found}.difference(folders)
        return sorted(path for path in found if path in tree.files)

    @memoized
    def _reached(self, changed: Changed) -> Changed:
        inputs = Changed(path for path in changed if not self._is_readme(path))
        return inputs.through([*self._dependencies, *self._tree.link_references()])

    def _is_readme(self, path: str) -> bool:
        return path.endswith((".md", ".md.gotmpl")) and path.rpartition("/")[0] in self._metadata

    @cached_property
    def _names(self) -> dict[str, str]:
        return {folder: found[1] if (found := _NAME.search(text)) else "" for folder, text in self._metadata.items()}

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(name for directory, name in self._names.items() if not self.is_subchart(directory))

    @cached_property
    def _dependencies(self) -> list[tuple[str, str]]:
        """Each file that names a `file://` dependency, with that dependency's folder."""
        found = []
        for path, data in self._contents.items():
            with suppress(FileError):  # reported when the chart is rendered
                for entry in as_maps(read_map(data, path).get("dependencies")) if b"file://" in data else ():
                    if (local := local_path(join(path, ".."), entry)) is not None:
                        found += [(path, local), (path, self._tree.resolve(local) or local)]
        return found
