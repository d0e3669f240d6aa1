name: lammps
summary: LAMMPS' rhodopsin benchmark, a protein in a membrane, with 32,000 atoms shared among the ranks
bundle: lammps
site_program: lmp
command: rhodopsin {steps} 1
# `energy` is the reference after `steps`, in kcal/mol. docs/applications/lammps.md says where each comes from.
parameters: {steps: 20, energy: -25344.15}
scaling: strong
ranks: {max: 1024}
sizes:
  smoke: {seconds: 4, memory_mb_per_rank: 100, memory_mb: 150, parameters: {steps: 2, energy: -25353.08}}
  quick: {seconds: 10, memory_mb_per_rank: 100, memory_mb: 150}
  study: {seconds: 35, memory_mb_per_rank: 100, memory_mb: 150, parameters: {steps: 100, energy: -25290.74}}
parser: lammps
metrics:
  time: {unit: s, better: lower}
  step_rate: {unit: timesteps/s, better: higher}
primary: [time]
check: {pattern: '^Total energy of one copy: (\S+) kcal', value: "{energy}", tolerance: 0.1}
