"""One run: its configuration, its command line, and what its output and evidence say of it."""
