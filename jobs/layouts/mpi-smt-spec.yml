summary: A rank on every hardware thread but one, which is kept for the system
ranks_per_node: fill
threads: 1
smt: true
reserve_threads: 1
