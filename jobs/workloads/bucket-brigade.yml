name: bucket-brigade
summary: Rate at which one message of 8 B, and one of 1 MB, passes down the line of ranks
kind: micro
command: bucket-brigade --seconds {seconds} --bytes {bytes}
parameters: {seconds: 1, bytes: 1048576}
ranks: {min: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1, bytes: 65536}}
  quick: {seconds: 2, memory_mb_per_rank: 50}
  study: {seconds: 15, memory_mb_per_rank: 100, parameters: {seconds: 10}}
parser: shakedown
metrics:
  bandwidth_8b: {unit: MB/s, better: higher}
  bandwidth_large: {unit: MB/s, better: higher}
primary: [bandwidth_8b, bandwidth_large]
