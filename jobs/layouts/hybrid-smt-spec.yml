summary: As hybrid-smt, with one core kept for the system
ranks_per_node: fill
threads: core
smt: true
reserve_cores: 1
