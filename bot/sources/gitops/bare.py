"""Folders of bare manifests, which someone applies with `kubectl apply` or k3s picks up."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.git.tree import glob_matches, join
from bot.placement.pod.constraints import UNKNOWN
from bot.render.context import Context
from bot.render.manifests.files import text_of
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import Output, read_plain
from bot.sources.base import Source
from bot.sources.gitops.deployed import Deployed, Graph, GraphPosition
from bot.sources.gitops.folder import Folder

_OBJECT = re.compile(r"""(?m)(?:^|[{,]\s*)"?(apiVersion|kind|metadata)"?:""")
_NODES = re.compile(r"""kind"?: *["']?Node(List|Pool)?\b""")
_LIST = re.compile(r"""kind"?: *["']?(Node)?List\b""")
_PLACEHOLDER = re.compile(r"\$?\{\{[^{}\n]{0,200}\}\}|(?<=: )<[\w -]{1,100}>|(?<=: )\$[A-Z_][A-Z0-9_]*")


class BareFolder(Folder):
    def __init__(self, graph: Graph, folder: str, files: Sequence[str]) -> None:
        is_chart = folder in graph.repository.charts
        label = f"{folder or '.'} (manifests)" if is_chart else folder or "."
        super().__init__(GraphPosition(graph, None, folder), label, None, folder)
        self._names = [f"./{file.rpartition('/')[2]}" for file in files]

    def declarations(self) -> Iterator[Manifest]:
        """None: a Flux, Argo CD or k3s object in a bare manifest is a root of its own."""
        return iter(())

    def children(self) -> Sequence[Source]:
        return ()

    def _edits(self) -> Mapping[str, Any]:
        return {"resources": self._names}

    def _build(self) -> Output:
        output = read_plain(self.context.tree, self.layout.resources, self.name)
        masked = (replace(each, text=_PLACEHOLDER.sub(UNKNOWN, each.text)) for each in output.manifests)
        return replace(output, manifests=tuple(masked))


def bare_folders(graph: Graph, files: Iterable[str]) -> list[Deployed]:
    """A source for each folder in which some of those files are manifests."""
    by_folder: dict[str, list[str]] = {}
    for file in files:
        if _is_manifest(graph.context, file):
            by_folder.setdefault(join(file, ".."), []).append(file)
    return [BareFolder(graph, folder, found) for folder, found in by_folder.items()]


def _is_manifest(context: Context, file: str) -> bool:
    """Whether the file holds Kubernetes objects, and is neither an inventory nor a template of some other tool."""
    text = text_of(context.tree, file)
    if len(set(_OBJECT.findall(text))) < 3:
        return False
    if not (_NODES.search(text) or "{{" in text or "{%" in text):
        return True
    output = read_plain(context.tree, [file])
    if output.failure:
        return not ("{{" in text or "{%" in text)
    kinds = {each.kind for each in output.manifests}
    is_listed = any(
        glob_matches(each, file) for cluster in context.config.clusters for each in cluster.nodes + cluster.pools
    )
    is_dump = "Node" in kinds and (is_listed or _LIST.search(text))  # its pods run already
    return bool(kinds - {"Node", *["NodePool"] * is_listed}) and not is_dump
