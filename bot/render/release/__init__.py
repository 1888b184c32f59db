"""Renders a release: a chart from anywhere, with its values and post-renderers."""
