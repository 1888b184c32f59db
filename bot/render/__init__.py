"""Turns a chart, a release or a Kustomize folder into manifests. It does not know what deploys them."""
