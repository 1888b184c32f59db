"""Flux: Kustomizations and HelmReleases."""
