name: espresso-weak
summary: Quantum ESPRESSO's plane-wave DFT on a silicon crystal, with a k-point for each rank
bundle: espresso
site_program: pw.x
command: espresso-pools {atoms} {ranks}
# `energy` is the reference for `atoms`, in Ry, as in espresso.yml.
parameters: {atoms: 64, energy: -506.515569, tolerance: 0.00001}
scaling: weak
ranks: {max: 4096}
memory_mb_per_rank: 100 + 0.07 * atoms ** 2
sizes:
  smoke: {seconds: 2, parameters: {atoms: 8, energy: -62.5992425, tolerance: 0.000001}}
  quick: {seconds: 60}
  study: {seconds: 2400, parameters: {atoms: 216, energy: -1710.994552, tolerance: 0.0001}}
parser: espresso
metrics:
  time: {unit: s, better: lower}
  iteration_time: {unit: s, better: lower}
primary: [time]
check: {metric: total_energy, value: "{energy}", tolerance: "{tolerance}"}
