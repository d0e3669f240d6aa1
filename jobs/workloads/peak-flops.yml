name: peak-flops
summary: Measured peak double-precision rate of a node, over the cores used
kind: micro
command: peak-flops --seconds {seconds} --simd {simd}
parameters: {seconds: 1, simd: widest}
ranks: {per_node: 1}
threads: fill
traffic: false
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1}}
  quick: {seconds: 2, memory_mb_per_rank: 50}
  study: {seconds: 21, memory_mb_per_rank: 50, parameters: {seconds: 20}}
parser: shakedown
metrics:
  peak: {unit: Gflop/s, better: higher}
primary: [peak]
