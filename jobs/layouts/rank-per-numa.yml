summary: A rank in every NUMA domain, with a thread on each of its cores
ranks_per_node: numa
threads: fill
