"""Kustomize folders."""
