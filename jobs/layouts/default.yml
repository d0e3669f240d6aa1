summary: What the workload asks for, or else a rank on every core
