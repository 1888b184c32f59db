"""Nomad without I/O: task groups, client nodes, the verdict on them, and the diff."""
