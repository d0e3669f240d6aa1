name: demo
question: What do the lab's three networks, and huge pages, do to latency, bandwidth and a solver?
workloads:
  - name: pingpong
    parameters: {seconds: 0.5, min_bytes: 512}
  - name: stream
    parameters: {seconds: 0.2, array_bytes: 67108864}
  - name: cg
    parameters: {cells: 128x128x8}
  - name: hpcc
    size: smoke
    factors: {interconnect: unshaped, tuning: default}
    repeats: 1
factors:
  interconnect: [1gbe, 10gbe, unshaped]
  tuning: [default, no-thp]
repeats: 6
sections: [interconnects]
