name: espresso
summary: Quantum ESPRESSO's plane-wave DFT on a silicon crystal; 3-D FFTs and dense algebra
stands_for: [MiniDFT, PARATEC]
bundle: espresso
site_program: pw.x
command: espresso-silicon {atoms}
# `energy` is the reference for `atoms`, in Ry. docs/applications/espresso.md says where each comes from.
parameters: {atoms: 64, energy: -506.515569, tolerance: 0.00001}
scaling: strong
sizes:
  smoke:
    seconds: 2
    memory_mb_per_rank: 100
    ranks: {max: 24}
    parameters: {atoms: 2, energy: -15.84452726, tolerance: 0.000001}
  quick: {seconds: 30, memory_mb_per_rank: 100, memory_mb: 300, ranks: {max: 256}}
  study:
    seconds: 900
    memory_mb_per_rank: 400
    memory_mb: 8000
    ranks: {min: 8, max: 1024}
    parameters: {atoms: 512, energy: -4056.160084, tolerance: 0.0001}
parser: espresso
metrics:
  time: {unit: s, better: lower}
  iteration_time: {unit: s, better: lower}
primary: [time]
check: {metric: total_energy, value: "{energy}", tolerance: "{tolerance}"}
