"""Finding the best of too many combinations to run. docs/search.md describes the method."""
