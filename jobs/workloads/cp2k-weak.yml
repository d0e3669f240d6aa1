name: cp2k-weak
summary: CP2K's linear-scaling DFT of ice, with more of it for each rank
bundle: cp2k
site_program: cp2k.psmp
prepare: cp2k-ice linear {all_cells}
command: cp2k.psmp -i ice.inp
# A cell is eight molecules. `energy` is one cell's, in hartree. docs/applications/cp2k.md has its source.
parameters: {cells: 1, energy: -136.6776, tolerance: 0.0015}
computed:
  all_cells: cells * ranks
  total: energy * cells * ranks
  total_tolerance: tolerance * cells * ranks
scaling: weak
threads: true
ranks: {max: 4096}
memory_mb_per_rank: 250 + min(10 * cells * ranks, 400) * cells
seconds: min(1.5 * cells * ranks, 90) * cells
sizes:
  smoke: {seconds: 4}
  quick: {seconds: 15}
  study: {seconds: 60, parameters: {cells: 4}}
parser: cp2k
metrics:
  time: {unit: s, better: lower}
primary: [time]
check: {metric: total_energy, value: "{total}", tolerance: "{total_tolerance}"}
