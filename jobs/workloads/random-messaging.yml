name: random-messaging
summary: Total rate at which all ranks send 100 B to 1 KB messages to random partners
kind: micro
command: random-messaging --seconds {seconds} --messages {messages}
parameters: {seconds: 1, messages: 128}
ranks: {min: 2}
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.1}}
  quick: {seconds: 2, memory_mb_per_rank: 50}
  study: {seconds: 11, memory_mb_per_rank: 100, parameters: {seconds: 10}}
parser: shakedown
metrics:
  bandwidth: {unit: MB/s, better: higher}
  message_rate: {unit: messages/s, better: higher}
primary: [bandwidth]
