summary: Nodes booted with isolated, tickless cores, through the Slurm feature `tickless`
feature: tickless
kernel_arguments: [nohz_full, isolcpus]
