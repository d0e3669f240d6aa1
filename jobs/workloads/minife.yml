name: minife
summary: The site's miniFE, Mantevo's finite-element assembly and solve
runs_in: host
command: ["{program}", "nx={n}", "ny={n}", "nz={n}"]
scaling: strong
threads: true
parameters:
  program: miniFE.x
  n: 300 # Elements along the whole cube.
sizes:
  smoke: {seconds: 10, memory_mb: 100, parameters: {n: 30}}
  quick: {seconds: 60, memory_mb: 800, parameters: {n: 100}}
  study: {seconds: 600, memory_mb: 16000}
parser: minife
output_file: miniFE*.yaml
metrics:
  performance: {unit: Mflop/s, better: higher}
  time: {unit: s, better: lower}
