"""Other answers from the same verdicts: the map, a drain, `fit`, `explain` and `try`."""
