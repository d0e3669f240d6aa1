summary: Bandwidth and flops, at any cost in power
settings:
  governor: performance # The clock doesn't have to climb again after each wait for a message.
  energy_preference: performance # Where the CPU picks its own clock, it must not favour power either.
  turbo: "on" # Takes whatever the power and heat budgets leave.
  thp: always # Large arrays miss the TLB less.
  numa_balancing: 0 # Bound ranks already have local pages, so its sampling faults buy nothing.
  zone_reclaim: 1 # A full NUMA domain gives up its page cache before a rank gets remote memory.
  drop_caches: "on" # Earlier runs' files don't crowd out huge pages.
optional: [governor, energy_preference, turbo, numa_balancing, zone_reclaim]
