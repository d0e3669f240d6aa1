# Every run spans all the nodes, so each is measured at the same time as its like.
# Run it with `shakedown submit --follow`, and read the result with `shakedown outliers`.
name: acceptance
question: Is any node, link or switch slower than its like?
workloads:
  - stream
  - peak-flops
  - memory-latency
  - os-noise
  - node-hpl
  # Every pair of up to 64 nodes. Past that, each node meets 64 others.
  - {name: all-pairs, parameters: {rounds: 64, links: 8}}
factors:
  nodes: [up to 100000]
size: study
repeats: 3
retest: true
