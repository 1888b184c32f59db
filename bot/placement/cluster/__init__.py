"""A cluster: its nodes, and the classes, volumes, limits and pods that it holds."""
