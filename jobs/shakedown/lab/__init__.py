"""A real Slurm cluster on one machine, with nodes as namespaces. See docs/lab.md."""
