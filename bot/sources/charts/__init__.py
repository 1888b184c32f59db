"""Helm charts that are folders of the repository."""
