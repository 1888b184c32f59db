"""Loads a chart and runs `helm template` on it."""
