"""Loops that read a campaign's results and plan more runs: automatic repeats, search, retest and patrol."""
