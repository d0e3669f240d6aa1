name: soak
summary: Memory, arithmetic and network together for a set time, with every answer checked
kind: micro
command: soak --seconds {seconds} --bytes {bytes} --memory-bytes {memory_bytes}
parameters:
  seconds: 10
  bytes: 1048576 # Of each message.
  memory_fraction: 0.01 # Of a node's memory, for the arrays.
computed:
  memory_bytes: floor(memory_mb * memory_fraction) * 1048576
ranks: {per_node: 1}
threads: fill
compares_nodes: true
sizes:
  smoke: {seconds: 3, parameters: {seconds: 1, bytes: 65536}}
  quick: {seconds: 70, parameters: {seconds: 60, memory_fraction: 0.1}}
  study: {seconds: 3660, parameters: {seconds: 3600, memory_fraction: 0.5}}
parser: shakedown
metrics:
  memory: {unit: GB/s, better: higher}
  arithmetic: {unit: Gflop/s, better: higher}
  sustained: {unit: "%", better: higher}
primary: [sustained]
