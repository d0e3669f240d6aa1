summary: Slurm sets the ranks' CPUs to the performance governor
cpu_frequency: performance
