"""Propose edits to a chart. The review renders each before it offers it."""
