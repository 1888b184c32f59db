"""Kubernetes objects as text, parsed only when they are looked into."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from bot.model.rendering import ValuePath
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.read.extraction import objects_in
from bot.render.manifests.documents import documents
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_text

_KIND = re.compile(r"""(?m)^kind: *["']?(\w+)""")
_GROUP = re.compile(r"""(?m)^apiVersion: *["']?([\w.-]+)/""")
# A value that SOPS encrypted, or that argocd-vault-plugin fills in.
_SECRET = re.compile(r"ENC\[AES256_GCM,[^\]\s]*\]|<path:[^>\s]{1,500}>")


@dataclass(frozen=True, eq=False)
class Manifest:
    text: str
    kind: str
    group: str
    file: str  # where it is written; empty if that is not in the repository
    inputs: tuple[str, ...]  # the files that bear on it; the last one wins
    data_files: Mapping[str, str] = field(default_factory=dict)  # of a generated ConfigMap: key → file
    generator: "Manifest | None" = None  # the ApplicationSet or ResourceSet that it is generated from
    template_path: ValuePath = ()  # where its template is in the generator
    assumed: tuple[str, ...] = ()  # the defaults of variables in it that an optional Secret might set

    @property
    def raw(self) -> Mapping[str, Any]:
        """The parsed object. Empty if the text is not valid YAML."""
        return _parse(self.text)

    @property
    def spec(self) -> Mapping[str, Any]:
        return as_map(self.raw, "spec")

    @property
    def name(self) -> str:
        return self._metadata("name")

    @property
    def namespace(self) -> str:
        return self._metadata("namespace")

    @property
    def label(self) -> str:
        return "/".join(filter(None, [self.kind, self.namespace, self.name]))

    def _metadata(self, key: str) -> str:
        if raw := self.raw:
            return as_text(as_map(raw, "metadata").get(key))
        # A broken object keeps its name, so that it is seen to fail rather than to be gone.
        block = re.search(r"(?m)^metadata:.*(?:\n[ #].*)*", self.text)
        found = block and re.search(rf"""[\s{{]{key}: *["']?([\w.-]+)""", block[0])
        return found[1] if found else ""


def masked(source: str) -> str:
    return _SECRET.sub(UNKNOWN, source)


def manifests_in(output: str, file: str = "", inputs: tuple[str, ...] = ()) -> Iterator[Manifest]:
    """The objects in YAML text, with secret values masked. Raises FileError for some text that is not YAML."""
    for document, _ in documents(masked(output)):
        kinds, group = _KIND.findall(document), _GROUP.search(document)
        if len(kinds) == 1 and not kinds[0].endswith("List"):
            yield Manifest(document, kinds[0], group[1] if group else "", file, inputs)
        elif "kind" in document:
            for raw in objects_in(yamlio.load_all(document, file)):
                api = as_text(raw.get("apiVersion")).rpartition("/")[0]
                yield Manifest(yamlio.dump(raw), as_text(raw["kind"]), api, file, inputs)


@lru_cache(maxsize=1024)
def _parse(document: str) -> Mapping[str, Any]:
    try:
        return as_map(next(iter(yamlio.load_all(document, "")), None))
    except FileError:
        return {}
