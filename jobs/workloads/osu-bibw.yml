name: osu-bibw
summary: The site's OSU two-way bandwidth test, between two nodes
kind: micro
runs_in: host
command: ["{program}"]
parameters: {program: osu_bibw}
nodes: {counts: [2]}
ranks: {counts: [2], per_node: 1}
sizes:
  quick: {seconds: 120, memory_mb_per_rank: 100}
  study: {seconds: 120, memory_mb_per_rank: 100}
parser: osu
metrics:
  bandwidth_4mib: {from: bandwidth, at: {bytes: 4194304}, unit: MB/s, better: higher}
primary: [bandwidth_4mib]
