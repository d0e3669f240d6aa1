name: broadcast
summary: Time of a broadcast to all ranks, over message size
kind: micro
command: collective --operation broadcast --seconds {seconds} --min-bytes {min_bytes} --max-bytes {max_bytes}
parameters: {seconds: 1, min_bytes: 4, max_bytes: 1048576}
ranks: {min: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1, max_bytes: 16384}}
  quick: {seconds: 2, memory_mb_per_rank: 50}
  study: {seconds: 22, memory_mb_per_rank: 100, parameters: {seconds: 20}}
parser: shakedown
metrics:
  latency_8b: {unit: us, better: lower}
  latency_large: {unit: us, better: lower}
primary: [latency_8b, latency_large]
