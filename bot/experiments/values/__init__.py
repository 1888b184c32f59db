"""Set each placement value, and see where it arrives in the manifests."""
