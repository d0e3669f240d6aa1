name: osu-latency
summary: The site's OSU latency test, between two nodes
kind: micro
runs_in: host
command: ["{program}"]
parameters: {program: osu_latency}
nodes: {counts: [2]}
ranks: {counts: [2], per_node: 1}
sizes:
  quick: {seconds: 60, memory_mb_per_rank: 100}
  study: {seconds: 60, memory_mb_per_rank: 100}
parser: osu
metrics:
  latency_8b: {from: latency, at: {bytes: 8}, unit: us, better: lower}
primary: [latency_8b]
