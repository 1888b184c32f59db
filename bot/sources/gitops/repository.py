"""What the files of a cluster repository tell before anything is built."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from bot.downloads.references import is_remote, repository_name
from bot.git import Changed
from bot.git.tree import join
from bot.model.source_kinds import DEPLOYING_KINDS
from bot.render.context import Context
from bot.render.manifests.files import content
from bot.render.manifests.objects import Manifest, manifests_in
from bot.render.overlay.layout import Layout
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.scan import scan_manifests
from bot.support import values
from bot.support.errors import FileError
from bot.support.memo import memoized, once
from bot.support.shapes import as_map, as_text
from bot.support.text import decode


class ClusterRepository:
    def __init__(self, context: Context) -> None:
        self.context, self.scan = context, scan_manifests(context.tree)
        # A remote that is a path on this machine says nothing of how a cluster names the repository.
        self.urls = [each for each in context.options.repository_urls if is_remote(each) and "file://" not in each]
        self.declarations = frozenset(self.scan.declarations)
        self.charts = frozenset(ChartIndex.of(context).directories)

    def deploys(self, manifest: Manifest) -> bool:
        return (manifest.group, manifest.kind) in DEPLOYING_KINDS

    def is_parent(self, manifest: Manifest) -> bool:
        return self.deploys(manifest) and DEPLOYING_KINDS[manifest.group, manifest.kind].is_parent

    def is_own(self, url: str, path: str) -> bool:
        """Whether a git address means this repository. With none to compare, it does if the path is in it."""
        known = [repository_name(each) for each in self.urls]
        owner, name = repository_name(url)
        if not (known or path):  # every repository has a root
            return (owner, name) in self._argo_repositories or not self._argo_repositories
        # Under another owner it may be a fork or a mirror, or just have a common name.
        return (owner, name) in known or ((not known or name in [each for _, each in known]) and self.has(path))

    @once
    def _argo_repositories(self) -> set[tuple[str, str]]:
        """The repositories that Applications name together with a folder that is in this one."""
        sources = (as_map(value) for each in self.written("Application") for _, value in values.walk(each.spec))
        named = ((as_text(each.get("repoURL")), join("", as_text(each.get("path")))) for each in sources)
        return {repository_name(url) for url, path in named if url and path and self.has(path)}

    def has(self, path: str) -> bool:
        return self.context.tree.exists(path) or bool(self.context.tree.under(path))

    @memoized
    def is_concerned(self, changed: Changed) -> bool:
        """Whether the changes are to any file that could be deployed. If not, nothing need be built."""
        if any(
            path.endswith((".yaml", ".yml", ".json", ".jsonnet", ".tgz", ".sourceignore"))
            or path in self.context.tree.links
            for path in changed
        ):
            return True
        layouts = (Layout.of(self.context, file.rpartition("/")[0]) for file in self.scan.kustomizations)
        return any(map(changed.touches, self.charts)) or any(not changed.isdisjoint(each.files) for each in layouts)

    @memoized
    def written(self, kind: str) -> Sequence[Manifest]:
        """The objects of that kind as they are written, wherever that is."""
        files = [file for file, data in self.scan.manifests.items() if kind.encode() in data]
        return [each for each in self.objects_in(files) if each.kind == kind]

    def objects_in(self, files: Iterable[str]) -> Iterator[Manifest]:
        """The objects of those files as they are written. A file that cannot be read has none."""
        for file in files:
            yield from written_in(self.content(file), file)

    def content(self, file: str) -> bytes:
        return self.scan.manifests.get(file) or content(self.context.tree, file)


@lru_cache(maxsize=1024)
def written_in(data: bytes, file: str) -> tuple[Manifest, ...]:
    """The objects of a file. Most files are the same on both sides, and are asked about more than once."""
    try:
        return tuple(manifests_in(decode(data, file), file, (file,)))
    except FileError:
        return ()
