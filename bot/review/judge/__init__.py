"""A pair of sources → its findings, changes and gaps."""
