name: solver
summary: cg, with as many planes for each rank as its node's share of the work asks
command:
  - sh
  - -c
  - exec cg --solves 4 --cells 32x32x$((48 * $(cat /tmp/share-of-work 2> /dev/null || echo 100) / 100))
ranks: {per_node: 1}
sizes:
  quick: {seconds: 1, memory_mb_per_rank: 250}
# cg's own rate takes all ranks to be alike, so only its time is read.
metrics:
  time: {unit: s, better: lower, pattern: '"metric": ?"time", ?"value": ?([^,]+),'}
check: {pattern: '"passed": ?true'}
