summary: A rank on every core, with a thread on each of the core's hardware threads
ranks_per_node: fill
threads: core
smt: true
