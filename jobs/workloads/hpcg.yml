name: hpcg
summary: The site's HPCG, a multigrid-preconditioned sparse solve
kind: micro
runs_in: host
command: ["{program}"]
scaling: weak
threads: true
parameters:
  program: xhpcg
  n: 104 # Points along a rank's cube: a multiple of 8, and at least 16.
  duration: 1800 # Seconds. An official rating needs 1800.
inputs:
  hpcg.dat:
    text: |
      HPCG input, written by Shakedown
      A rank's grid, then the seconds to run
      {n} {n} {n}
      {duration}
sizes:
  smoke: {seconds: 15, memory_mb_per_rank: 100, parameters: {n: 16, duration: 1}}
  quick: {seconds: 120, memory_mb_per_rank: 300, parameters: {n: 64, duration: 30}}
  study: {seconds: 2400, memory_mb_per_rank: 1000}
parser: hpcg
output_file: HPCG-Benchmark*
metrics:
  rating: {unit: Gflop/s, better: higher}
