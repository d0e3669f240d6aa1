name: multi-latency
summary: Latency as more pairs share the path between nodes, and by socket
kind: micro
command: multi-latency --seconds {seconds} --bytes {bytes}
parameters: {seconds: 1, bytes: 8}
ranks: {min: 2, multiple_of: 2}
nodes: {min: 2, multiple_of: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1}}
  quick: {seconds: 2, memory_mb_per_rank: 50}
  study: {seconds: 11, memory_mb_per_rank: 100, parameters: {seconds: 10}}
parser: shakedown
metrics:
  latency_one_pair: {unit: us, better: lower}
  latency_all_pairs: {unit: us, better: lower}
primary: [latency_one_pair, latency_all_pairs]
