"""Tells from a repository's own Flux installation how its kustomize-controller treats a variable without a value."""

import re

from bot.render.manifests.files import text_of
from bot.sources.gitops.repository import ClusterRepository
from bot.support.memo import memoized

_FLUX = re.compile(
    r"""(?:Flux Version: v|flux2/\S*(?:ref=|download/)v|flux-manifests(?:[:\s]+ref:\s+tag)?:[ "']*v"""
    r"""|distribution:(?:\n.*){0,4}?\s+version: *["']?v?)([0-9]{1,3})\.([0-9]{1,3})"""
)
_CONTROLLER = re.compile(r"kustomize-controller:v([0-9]{1,3})\.([0-9]{1,3})")
_LENIENT = re.compile(r"""StrictPostBuildSubstitutions=false|(?:chart|name): *["']?(?:\S*/)?flux2\b""")


@memoized
def installation_files(repository: ClusterRepository) -> dict[str, str]:
    """The text of each file that tells the version of Flux, or sets the feature gate."""
    files = (file for file, data in repository.scan.manifests.items() if b"flux" in data or b"StrictPostBuild" in data)
    texts = {file: text_of(repository.context.tree, file) for file in files}
    return {
        file: text
        for file, text in texts.items()
        if "StrictPostBuild" in text or any(each.search(text) for each in (_FLUX, _CONTROLLER, _LENIENT))
    }


@memoized
def is_strict(repository: ClusterRepository) -> bool:
    """Whether such a variable fails the Kustomization, as it does since Flux 2.9 unless a feature gate is off."""
    text = "\n".join(installation_files(repository).values())
    is_old = any(
        (int(major), int(minor)) < since
        for pattern, since in ((_FLUX, (2, 9)), (_CONTROLLER, (1, 9)))
        for major, minor in pattern.findall(text)
    )
    return "StrictPostBuildSubstitutions=true" in text or not (is_old or _LENIENT.search(text))
