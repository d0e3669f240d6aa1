summary: Least power, to see what speed it costs
settings:
  governor: powersave # The lowest clock; with an active-mode pstate driver, one that follows the load.
  energy_preference: power # Makes such a driver slow to raise it.
  turbo: "off" # The top clocks take the most energy for each operation.
optional: [energy_preference, turbo]
