name: overlap
summary: How much of an exchange between nodes proceeds while the ranks compute, over message size
kind: micro
command: overlap --seconds {seconds} --min-bytes {min_bytes} --max-bytes {max_bytes}
parameters: {seconds: 2, min_bytes: 1024, max_bytes: 1048576}
ranks: {min: 2, multiple_of: 2}
nodes: {min: 2, multiple_of: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1, max_bytes: 16384}}
  quick: {seconds: 4, memory_mb_per_rank: 50}
  study: {seconds: 40, memory_mb_per_rank: 100, parameters: {seconds: 30, max_bytes: 8388608}}
parser: shakedown
metrics:
  overlap: {unit: "1", better: higher}
primary: [overlap]
