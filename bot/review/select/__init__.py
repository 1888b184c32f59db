"""Two revisions → the pairs of sources that the change reaches."""
