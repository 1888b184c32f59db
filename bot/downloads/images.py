"""The platforms that a container image is built for."""

import json
import re

from bot.downloads.downloader import Downloads
from bot.downloads.oci import Registry
from bot.downloads.references import ChartRef
from bot.support.errors import DownloadFailed
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.words import code

_MANIFESTS = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)


def reference_of(image: str) -> ChartRef:
    """The image as a reference into a registry, completed as container runtimes do."""
    name, _, digest = image.partition("@")
    path, tag = re.split(r":(?=[^/]*$)|$", name, maxsplit=1)
    host, slash, _ = path.partition("/")
    if not (slash and (host == "localhost" or re.search("[.:]", host))):
        path = f"docker.io/{path}"
    repository, _, last = re.sub(r"^docker\.io/(?=[^/]*$)", "docker.io/library/", path).rpartition("/")
    return ChartRef(f"oci://{repository}", last, tag or ("" if digest else "latest"), digest)


class _Image(Registry):
    def platforms(self) -> list[str]:
        reference = self._chart.digest or self._chart.version
        manifest = self._json(self._verified("manifests", reference, ", ".join(_MANIFESTS)))
        builds = [as_map(each, "platform") for each in as_maps(manifest.get("manifests"))]
        if config := as_text(as_map(manifest, "config").get("digest")):
            builds = [self._json(self._verified("blobs", config))]
        if not builds or not all(each.get("os") and each.get("architecture") for each in builds):
            raise DownloadFailed(f"{code(self._host)} does not tell its platforms")
        # An attestation is listed as a build for `unknown/unknown`.
        return sorted(
            {f"{as_text(each['os'])}/{as_text(each['architecture'])}" for each in builds} - {"unknown/unknown"}
        )


class ImageDownloads(Downloads):
    def platforms(self, image: str) -> tuple[str, ...]:
        """Such as `linux/arm64`. The answer is cached as a chart is. Raises DownloadFailed."""
        reference = reference_of(image)

        def download() -> bytes:
            return json.dumps(_Image(self.client, reference).platforms()).encode()

        return tuple(json.loads(self._get(reference.repository, ("image", *reference), True, download)))
