name: osu-mbw-mr
summary: The site's OSU message rate and bandwidth test, over all pairs of ranks on two nodes
kind: micro
runs_in: host
command: ["{program}", -m, "65536"]
parameters: {program: osu_mbw_mr}
nodes: {counts: [2]}
ranks: {min: 2, multiple_of: 2}
sizes:
  quick: {seconds: 120, memory_mb_per_rank: 100}
  study: {seconds: 120, memory_mb_per_rank: 100}
parser: osu
metrics:
  message_rate_8b: {from: message_rate, at: {bytes: 8}, unit: messages/s, better: higher}
  bandwidth_64kib: {from: bandwidth, at: {bytes: 65536}, unit: MB/s, better: higher}
primary: [message_rate_8b, bandwidth_64kib]
