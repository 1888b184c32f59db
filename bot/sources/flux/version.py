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
def is_strict(repository: ClusterRepository) -> bool:
    """Whether such a variable fails the Kustomization, as it does since Flux 2.9 unless a feature gate is off."""
    texts = (text_of(repository.context.tree, file) for file in repository.scan.manifests)
    text = "\n".join(each for each in texts if "flux" in each or "StrictPostBuild" in each)
    is_old = any(
        (int(major), int(minor)) < since
        for pattern, since in ((_FLUX, (2, 9)), (_CONTROLLER, (1, 9)))
        for major, minor in pattern.findall(text)
    )
    return "StrictPostBuildSubstitutions=true" in text or not (is_old or _LENIENT.search(text))
