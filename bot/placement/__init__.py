"""Workloads, constraints, nodes and the scheduler's verdicts. Pure: no I/O."""

KUBERNETES = "kubernetes"  # its name among the schedulers
