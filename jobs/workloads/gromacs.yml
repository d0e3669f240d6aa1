name: gromacs
summary: GROMACS' molecular dynamics of water, with particle-mesh Ewald sums
bundle: gromacs
site_program: gmx_mpi
prepare: gromacs-water {copies} {steps}
command: gmx_mpi -quiet mdrun -noconfout -notunepme -pin off
# A copy is 1,728 molecules. `energy` is one molecule's, in kJ/mol. docs/applications/gromacs.md has its source.
parameters: {copies: 32, steps: 500, energy: -45.43, tolerance: 0.15}
computed:
  total: 1728 * energy * copies
  total_tolerance: 1728 * tolerance * copies
scaling: strong
threads: true
requires:
  GROMACS refuses a count with a large prime factor: ranks <= 12 or elongation(ranks, 3) <= 6
  a rank needs 200 molecules, and sums the energy of over 16 copies too coarsely: 0.12 <= copies / ranks <= 16
memory_mb_per_rank: 100 + 10 * copies / ranks
seconds: copies * (0.05 + 0.015 * steps / ranks)
sizes:
  smoke: {seconds: 3, parameters: {copies: 1, steps: 50}}
  quick: {seconds: 5}
  study: {seconds: 20, parameters: {copies: 216, steps: 2000}}
parser: gromacs
output_file: md.log
metrics:
  time: {unit: s, better: lower}
  simulation_rate: {unit: ns/day, better: higher}
primary: [time]
check: {metric: total_energy, value: "{total}", tolerance: "{total_tolerance}"}
