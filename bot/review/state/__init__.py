"""What each source deploys, and the clusters once they run it."""
