"""A pod as the scheduler sees it: its constraints, requests and claims, and how two differ."""
