name: bibandwidth
summary: Two-way bandwidth of a stream of messages between pairs of nodes, over message size
kind: micro
command: bandwidth --mode two-way --seconds {seconds} --min-bytes {min_bytes} --max-bytes {max_bytes} --window {window}
parameters: {seconds: 1.5, min_bytes: 1, max_bytes: 1048576, window: 64}
ranks: {per_node: 1}
nodes: {min: 2, multiple_of: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1, max_bytes: 16384}}
  quick: {seconds: 5, memory_mb_per_rank: 50}
  study: {seconds: 40, memory_mb_per_rank: 100, parameters: {seconds: 20, max_bytes: 4194304}}
parser: shakedown
metrics:
  bandwidth_large: {unit: MB/s, better: higher}
primary: [bandwidth_large]
