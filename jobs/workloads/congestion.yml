name: congestion
summary: Latency and Allreduce time of some ranks while the rest flood the network
kind: micro
command: congestion --seconds {seconds} --bytes {bytes}
parameters: {seconds: 2, bytes: 131072}
ranks: {min: 4, multiple_of: 2}
nodes: {min: 2, multiple_of: 2}
disruptive: true
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 50, parameters: {seconds: 0.2}}
  quick: {seconds: 3, memory_mb_per_rank: 50}
  study: {seconds: 22, memory_mb_per_rank: 100, parameters: {seconds: 20}}
parser: shakedown
metrics:
  latency_congested: {unit: us, better: lower}
  latency_impact: {unit: "1", better: lower}
  allreduce_congested: {unit: us, better: lower}
  allreduce_impact: {unit: "1", better: lower}
primary: [latency_congested, allreduce_congested]
