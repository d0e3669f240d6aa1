name: pingpong
summary: Latency and bandwidth of one message at a time between pairs of nodes, over message size
kind: micro
command: pingpong --seconds {seconds} --min-bytes {min_bytes} --max-bytes {max_bytes}
parameters: {seconds: 2, min_bytes: 1, max_bytes: 4194304}
ranks: {per_node: 1}
nodes: {min: 2, multiple_of: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.2, max_bytes: 65536}}
  quick: {seconds: 3, memory_mb_per_rank: 50}
  study: {seconds: 22, memory_mb_per_rank: 100, parameters: {seconds: 20, max_bytes: 16777216}}
parser: shakedown
metrics:
  latency_8b: {unit: us, better: lower}
  bandwidth_large: {unit: MB/s, better: higher}
primary: [latency_8b, bandwidth_large]
