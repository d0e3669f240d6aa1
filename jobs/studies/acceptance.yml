# Every run spans all the nodes, so each is measured at the same time as its like, and the repeats retest it.
# Read the result with `shakedown outliers`.
name: acceptance
question: Is any node, link or switch slower than its like?
workloads: [stream, peak-flops, memory-latency, os-noise, all-pairs]
factors:
  nodes: [up to 100000]
size: study
repeats: 3
