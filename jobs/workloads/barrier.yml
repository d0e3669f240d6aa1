name: barrier
summary: Time of a barrier among all ranks
kind: micro
command: collective --operation barrier --seconds {seconds}
parameters: {seconds: 0.5}
ranks: {min: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1}}
  quick: {seconds: 1, memory_mb_per_rank: 50}
  study: {seconds: 6, memory_mb_per_rank: 100, parameters: {seconds: 5}}
parser: shakedown
metrics:
  latency: {unit: us, better: lower}
primary: [latency]
