"""The statistics of a search: a surrogate model of the runs so far, and the choice of what to run next."""
