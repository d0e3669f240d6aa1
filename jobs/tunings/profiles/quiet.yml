summary: As little OS noise as a running Linux allows, after the manner of a lightweight kernel
settings:
  irq_affinity: fewest # Device interrupts go to CPU 0, and on to the next only if it has no room for them.
  thp: never # khugepaged doesn't wake to merge pages.
  numa_balancing: 0 # No periodic scan of each rank's memory.
  governor: performance # No governor samples the load.
  turbo: "off" # Every core keeps one clock, whatever its neighbours do.
  sysctl.vm.stat_interval: 120 # Each CPU folds its memory counters every two minutes, not every second.
  sysctl.kernel.watchdog: 0 # No lock-up detector's timer and NMI on each CPU.
  sysctl.vm.compaction_proactiveness: 0 # kcompactd runs only when it is needed.
optional:
  - numa_balancing
  - governor
  - turbo
  - sysctl.kernel.watchdog
  - sysctl.vm.compaction_proactiveness
