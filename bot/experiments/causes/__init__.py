"""Trace a constraint to the line that causes it, and to the value that removes it."""
