"""What the API server rejects or drops."""
