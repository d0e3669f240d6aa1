name: stream
summary: Memory bandwidth of a node by STREAM's four kernels, over the cores used
kind: micro
command: stream --seconds {seconds} --array-bytes {array_bytes}
# With array_bytes 0, each of the three arrays is four times the node's last-level cache.
parameters: {seconds: 2, array_bytes: 0}
ranks: {per_node: 1}
threads: fill
traffic: false
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 100, parameters: {seconds: 0.1, array_bytes: 8388608}}
  quick: {seconds: 25, memory_mb_per_rank: 500}
  study: {seconds: 60, memory_mb_per_rank: 500, parameters: {seconds: 30}}
parser: shakedown
metrics:
  copy: {unit: GB/s, better: higher}
  scale: {unit: GB/s, better: higher}
  add: {unit: GB/s, better: higher}
  triad: {unit: GB/s, better: higher}
primary: [triad]
