name: lammps-weak
summary: LAMMPS' rhodopsin benchmark, with a copy of its 32,000 atoms for each rank
bundle: lammps
site_program: lmp
command: rhodopsin {steps} {ranks}
# `energy` is one copy's reference after `steps`, in kcal/mol, as in lammps.yml.
parameters: {steps: 20, energy: -25344.15}
scaling: weak
ranks: {max: 4096}
sizes:
  smoke: {seconds: 5, memory_mb_per_rank: 300, parameters: {steps: 2, energy: -25353.08}}
  quick: {seconds: 12, memory_mb_per_rank: 300}
  study: {seconds: 45, memory_mb_per_rank: 300, parameters: {steps: 100, energy: -25290.74}}
parser: lammps
metrics:
  time: {unit: s, better: lower}
  step_rate: {unit: timesteps/s, better: higher}
primary: [time]
# Wider than for one copy: the long-range mesh and the thermostat's degrees of freedom change with the copies.
check: {pattern: '^Total energy of one copy: (\S+) kcal', value: "{energy}", tolerance: 5}
