"""Flux: Kustomizations and HelmReleases."""

from bot.sources.flux import kustomization, release
from bot.sources.gitops.graph import Makers

MAKERS: Makers = {
    ("kustomize.toolkit.fluxcd.io", "Kustomization"): kustomization.make,
    ("helm.toolkit.fluxcd.io", "HelmRelease"): release.make,
}
