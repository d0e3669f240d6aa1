summary: As default, with one core kept for the system
reserve_cores: 1
