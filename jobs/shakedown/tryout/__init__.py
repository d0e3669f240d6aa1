"""`shakedown try`: one run of a workload, now, and what its patterns make of its output."""
