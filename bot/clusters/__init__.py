"""Inventories: the files and live readings that tell which nodes a cluster has."""
