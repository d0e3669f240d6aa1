name: torus-pic
summary: Gyrokinetic particle-in-cell in a torus, on toroidal x particle domains
kind: proxy
stands_for: [GTC]
command: >-
  torus-pic --grid {grid} --markers {markers} --scaling {scaling} --steps {steps}
  --toroidal-domains {toroidal_domains} --form {form}
parameters: {grid: 32x128x4, markers: 100, scaling: weak, steps: 16, toroidal_domains: 0, form: fast}
scaling: weak
threads: true
sizes:
  # 101 bytes a marker, and 190 a cell of the rank's planes. Under strong scaling the ranks share the markers.
  smoke: {seconds: 1, memory_mb_per_rank: 60, parameters: {markers: 10, steps: 10}}
  quick: {seconds: 4, memory_mb_per_rank: 230}
  study: {seconds: 60, memory_mb_per_rank: 650, parameters: {grid: 64x256x32, markers: 8, steps: 100}}
parser: shakedown
metrics:
  marker_rate: {unit: Mmarker-steps/s, better: higher}
  time: {unit: s, better: lower}
