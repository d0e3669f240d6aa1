name: cp2k
summary: CP2K's linear-scaling DFT of ice; sparse matrix products and multigrids
bundle: cp2k
site_program: cp2k.psmp
prepare: cp2k-ice linear {cells}
command: cp2k.psmp -i ice.inp
# A cell is eight molecules. `energy` is one cell's, in hartree. docs/applications/cp2k.md has its source.
parameters: {cells: 8, energy: -136.67861, tolerance: 0.001}
computed:
  total: energy * cells
  total_tolerance: tolerance * cells
scaling: strong
threads: true
requires:
  a rank needs at least a quarter of a molecule: ranks <= 32 * cells
memory_mb_per_rank: 250 + min(10 * cells, 400) * cells / ranks
seconds: min(1.5 * cells, 90) * cells / ranks
sizes:
  smoke: {seconds: 4, parameters: {cells: 1, energy: -136.67661, tolerance: 0.0001}}
  quick: {seconds: 15}
  study: {seconds: 60, parameters: {cells: 64}}
parser: cp2k
metrics:
  time: {unit: s, better: lower}
primary: [time]
check: {metric: total_energy, value: "{total}", tolerance: "{total_tolerance}"}
