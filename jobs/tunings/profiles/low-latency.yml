summary: Quick wake-ups, for small messages
settings:
  cstate_limit_us: 2 # A core in deep sleep takes tens of microseconds or more to answer an interrupt.
  governor: performance # A core that has just woken runs at full speed.
  energy_preference: performance # The same, where the CPU picks its own clock.
  thp: never # No fault stalls while memory is compacted.
  numa_balancing: 0 # No page is unmapped to see who touches it.
  sysctl.net.core.busy_poll: 50 # poll() spins on the device for 50 us before it sleeps. TCP only.
  sysctl.net.core.busy_read: 50 # And so does a blocking read.
optional: [governor, energy_preference, numa_balancing, sysctl.net.core.busy_poll, sysctl.net.core.busy_read]
