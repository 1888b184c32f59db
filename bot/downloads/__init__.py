"""Charts and bases that are not in the repository, and the rule on where they may come from."""
