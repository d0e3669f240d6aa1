name: message-rate
summary: Message rate and bandwidth of all ranks at once, from one half of the nodes to the other
kind: micro
command: bandwidth --mode message-rate --seconds {seconds} --min-bytes {min_bytes} --max-bytes {max_bytes} --window {window}
parameters: {seconds: 1.5, min_bytes: 1, max_bytes: 65536, window: 64}
ranks: {min: 2, multiple_of: 2}
nodes: {min: 2, multiple_of: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1, max_bytes: 1024}}
  quick: {seconds: 4, memory_mb_per_rank: 50}
  study: {seconds: 60, memory_mb_per_rank: 100, parameters: {seconds: 20, max_bytes: 1048576}}
parser: shakedown
metrics:
  message_rate_8b: {unit: messages/s, better: higher}
  bandwidth_large: {unit: MB/s, better: higher}
primary: [message_rate_8b, bandwidth_large]
