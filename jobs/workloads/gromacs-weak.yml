name: gromacs-weak
summary: GROMACS' molecular dynamics of water, with 1,728 molecules for each rank
bundle: gromacs
site_program: gmx_mpi
prepare: gromacs-water {all_copies} {steps}
command: gmx_mpi -quiet mdrun -noconfout -notunepme -pin off
# A copy is 1,728 molecules. `energy` is one molecule's, in kJ/mol. docs/applications/gromacs.md has its source.
parameters: {copies: 1, steps: 500, energy: -45.43, tolerance: 0.15}
computed:
  all_copies: copies * ranks
  total: 1728 * energy * copies * ranks
  total_tolerance: 1728 * tolerance * copies * ranks
scaling: weak
threads: true
ranks: {max: 4096}
requires:
  GROMACS refuses a count with a large prime factor: ranks <= 12 or elongation(ranks, 3) <= 6
  a rank sums the energy of over 16 copies too coarsely: copies <= 16
memory_mb_per_rank: 100 + 10 * copies
seconds: copies * ranks * (0.05 + 0.015 * steps / ranks)
sizes:
  smoke: {seconds: 3, parameters: {steps: 50}}
  quick: {seconds: 5}
  study: {seconds: 20, parameters: {steps: 5000}}
parser: gromacs
output_file: md.log
metrics:
  time: {unit: s, better: lower}
  simulation_rate: {unit: ns/day, better: higher}
primary: [time]
check: {metric: total_energy, value: "{total}", tolerance: "{total_tolerance}"}
