"""Find the workloads in manifests, also those that an operator makes."""
