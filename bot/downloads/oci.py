"""A chart from an OCI registry."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from bot.downloads.hosts import host_of
from bot.downloads.http import Client, Reply, resolved
from bot.downloads.references import ChartRef
from bot.downloads.versions import is_exact, newest
from bot.support.errors import DownloadFailed, VersionNotListed
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.words import code

_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_CHART_LAYERS = ("application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)
_TAG_PAGES = 100


class Registry:
    """One chart's repository in a registry."""

    def __init__(self, client: Client, chart: ChartRef) -> None:
        self._client, self._chart, self._token = client, chart, ""
        self._host = host_of(chart.repository)
        path = self._path = f"{chart.repository}/{chart.name}".split("/", 3)[3]
        if not _NAME.fullmatch(path):
            raise DownloadFailed(f"{code(path)} is not a name that a registry can have")
        scheme = "http" if chart.plain_http or self._host.is_loopback else "https"
        server = "registry-1.docker.io" if self._host.name == "docker.io" else chart.repository.split("/")[2]
        self._base = f"{scheme}://{server}/v2/{path}"

    def download(self) -> bytes:
        manifest = self._json(self._verified("manifests", self._chart.digest or self._tag(), _MANIFEST))
        layers = [each for each in as_maps(manifest.get("layers")) if each.get("mediaType") in _CHART_LAYERS]
        if not layers or not _DIGEST.fullmatch(digest := as_text(layers[0].get("digest"))):
            raise DownloadFailed(f"{code(self._chart)} at {code(self._host)} is not a Helm chart")
        return self._verified("blobs", digest)

    def _tag(self) -> str:
        # A tag cannot hold `+`, so Helm writes `_` for it.
        wanted = self._chart.version
        if is_exact(wanted):
            return wanted.replace("+", "_")
        tags = {tag.replace("_", "+"): tag for tag in self._tags() if self._passes_filter(tag)}
        # Only a strict version takes part in a range, so that a build number such as `4815162` does not win.
        tags = {version: tag for version, tag in tags.items() if is_exact(version) or tag == wanted}
        if found := newest(tags, wanted.replace("_", "+")):
            return tags[found]
        raise VersionNotListed(f"{code(self._host)} lists no {code(self._chart)}")

    def _passes_filter(self, tag: str) -> bool:
        """Whether a tag passes `semverFilter`. Only plain text is read: a pull request's regex could run for ever."""
        literal = re.fullmatch(r"(?:\.\*)?((?:[\w-]|\\\.)*)(?:\.\*)?", self._chart.tag_filter)
        if not literal:
            raise DownloadFailed(f"the `semverFilter` {code(self._chart.tag_filter)} is more than a piece of text")
        return literal[1].replace("\\", "") in tag

    def _tags(self) -> list[str]:
        tags: list[str] = []
        url = f"{self._base}/tags/list"
        for _ in range(_TAG_PAGES):
            reply = self._get(url)
            page = self._json(reply.content(f"the tags of {code(self._chart.name)}")).get("tags")
            tags += map(as_text, page) if isinstance(page, list) else []
            link = re.search(r'<([^>]+)>; *rel="?next', reply.headers.get("Link", ""))
            if not (link and page):
                return tags
            url = f"{self._base}/tags/list?{resolved(url, link[1]).partition('?')[2]}"
        raise DownloadFailed(f"{code(self._chart.name)} has more than the limit of {_TAG_PAGES} pages of tags")

    def _verified(self, kind: str, reference: str, accept: str = "*/*") -> bytes:
        if not (_DIGEST.fullmatch(reference) or re.fullmatch(r"\w[\w.-]*", reference, re.ASCII)):
            raise DownloadFailed(f"{code(reference)} is neither a tag nor a SHA-256 digest")
        content = self._get(f"{self._base}/{kind}/{reference}", accept).content(code(self._chart), kind == "manifests")
        if ":" in reference and f"sha256:{hashlib.sha256(content).hexdigest()}" != reference:
            raise DownloadFailed(f"what {code(self._host)} sent does not have the digest {code(reference)}")
        return content

    def _get(self, url: str, accept: str = "*/*") -> Reply:
        reply = self._client.get(url, accept, self._token, anonymous=True)
        if reply.status != 401:
            return reply
        challenge = reply.headers.get("WWW-Authenticate", "")
        if not challenge.lower().startswith("bearer "):
            return self._client.get(url, accept)
        fields = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
        realm = fields.get("realm", "")
        query = urlencode({"service": fields.get("service", ""), "scope": f"repository:{self._path}:pull"})
        # A registry could name another's token service, and would then be sent a token made with that one's password.
        is_own = self._client.credentials.header(realm) == self._client.credentials.header(self._base)
        reply = self._client.get(f"{realm}{'&' if '?' in realm else '?'}{query}", anonymous=not is_own)
        grant = self._json(reply.content("a token"))
        self._token = as_text(grant.get("token") or grant.get("access_token"))
        return self._client.get(url, accept, self._token)

    def _json(self, content: bytes) -> Mapping[str, Any]:
        try:
            return as_map(json.loads(content))
        except (ValueError, RecursionError):
            raise DownloadFailed(f"{code(self._host)} does not answer as an OCI registry") from None
