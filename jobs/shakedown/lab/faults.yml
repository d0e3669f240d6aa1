# A few seconds of runs, to make with and without a fault planted: see docs/lab.md.
name: faults
question: What is wrong with the lab?
workloads:
  - faults-solver.yml
  - name: pingpong
    parameters: {seconds: 0.1, min_bytes: 1024, max_bytes: 262144}
    repeats: 1
factors:
  interconnect: unshaped
  runtime: native
  nodes: 2
repeats: 5
profile: all
