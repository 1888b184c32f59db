"""Which nodes take a workload: admission, the filters, replicas, room and drains."""
