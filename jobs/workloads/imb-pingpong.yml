name: imb-pingpong
summary: The site's Intel MPI Benchmarks PingPong, between two nodes
kind: micro
runs_in: host
command: ["{program}", PingPong]
parameters: {program: IMB-MPI1}
nodes: {counts: [2]}
ranks: {counts: [2], per_node: 1}
sizes:
  quick: {seconds: 60, memory_mb_per_rank: 100}
  study: {seconds: 60, memory_mb_per_rank: 100}
parser: imb
metrics:
  latency_8b: {from: latency, at: {bytes: 8}, unit: us, better: lower}
  bandwidth_4mib: {from: bandwidth, at: {bytes: 4194304}, unit: MB/s, better: higher}
primary: [latency_8b, bandwidth_4mib]
