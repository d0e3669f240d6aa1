"""Finding slow nodes, links and switches. docs/outliers.md describes the method."""
