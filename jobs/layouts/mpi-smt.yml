summary: A rank on every hardware thread
ranks_per_node: fill
threads: 1
smt: true
