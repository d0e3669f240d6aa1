name: cg
summary: Conjugate gradients on a stored 27-point sparse matrix; bound by memory bandwidth
kind: proxy
stands_for: [HPCCG]
command: cg --cells {cells} --scaling {scaling} --solves {solves}
parameters: {cells: 100x100x100, scaling: weak, solves: 1}
scaling: weak
threads: true
sizes:
  # About 300 bytes a row. Under strong scaling the ranks share that, and each needs a plane of z.
  smoke: {seconds: 1, memory_mb_per_rank: 90, parameters: {cells: 40x40x80}}
  quick: {seconds: 4, memory_mb_per_rank: 350}
  study: {seconds: 60, memory_mb_per_rank: 1250, parameters: {cells: 100x100x400, solves: 3}}
parser: shakedown
metrics:
  flop_rate: {unit: Gflop/s, better: higher}
  time: {unit: s, better: lower}
