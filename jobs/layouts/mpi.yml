summary: A rank on every core
ranks_per_node: fill
threads: 1
