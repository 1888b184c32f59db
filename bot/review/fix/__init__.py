"""Patches for findings: choose them, verify them by rendering, describe them, and apply them."""
