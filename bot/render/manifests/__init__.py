"""Reads Kubernetes manifests: their documents, objects and workloads, and the lines that they come from."""
