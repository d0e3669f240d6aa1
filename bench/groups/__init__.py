"""One module for each group that `make bench ONLY=...` can pick."""
