"""What the files of a cluster repository tell before anything is built."""

from collections.abc import Collection, Sequence

from bot.downloads.references import is_remote, repository_name
from bot.git import Changed
from bot.render.context import Context
from bot.render.manifests.files import content
from bot.render.manifests.objects import Manifest, written_in
from bot.render.overlay.layout import Layout
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.scan import ManifestScan
from bot.support.memo import Memo


class ClusterRepository:
    def __init__(self, context: Context, found: ManifestScan, deploying_kinds: Collection[tuple[str, str]]) -> None:
        self.context, self.scan, self._deploying_kinds = context, found, deploying_kinds
        self.declarations = frozenset(found.declarations)
        self.charts = frozenset(ChartIndex.of(context).directories)
        self._memo = Memo()

    def deploys(self, manifest: Manifest) -> bool:
        return (manifest.group, manifest.kind) in self._deploying_kinds

    def is_parent(self, manifest: Manifest) -> bool:
        return self.deploys(manifest) and manifest.kind != "HelmRelease"

    def is_own(self, url: str, path: str) -> bool:
        """Whether a git address means this repository. With none to compare, it does if the path is in it."""
        known = [repository_name(each) for each in self.urls]
        owner, name = repository_name(url)
        # Under another owner it may be a fork or a mirror, or just have a common name.
        return (owner, name) in known or ((not known or name in [each for _, each in known]) and self.has(path))

    @property
    def urls(self) -> list[str]:
        """A remote that is a path on this machine says nothing of how a cluster names the repository."""
        return [each for each in self.context.options.repository_urls if is_remote(each) and "file://" not in each]

    def has(self, path: str) -> bool:
        tree = self.context.tree
        return tree.exists(path) or bool(tree.under(path))

    def is_concerned(self, changed: Changed) -> bool:
        """Whether the changes are to any file that could be deployed. If not, nothing need be built."""

        def work_out() -> bool:
            if any(path.endswith((".yaml", ".yml", ".json", ".tgz")) or path in tree.links for path in changed):
                return True
            layouts = (Layout.of(self.context, file.rpartition("/")[0]) for file in self.scan.kustomizations)
            return any(map(changed.touches, self.charts)) or any(not changed.isdisjoint(each.files) for each in layouts)

        tree = self.context.tree
        return self._memo.get(("concerned", changed), work_out)

    def written(self, kind: str) -> Sequence[Manifest]:
        """The objects of that kind as their files have them."""

        def of_kind() -> list[Manifest]:
            tree, word = self.context.tree, kind.encode()
            files = [file for file in self.scan.manifests if word in content(tree, file)]
            return [each for file in files for each in written_in(tree, file) if each.kind == kind]

        return self._memo.get(kind, of_kind)
