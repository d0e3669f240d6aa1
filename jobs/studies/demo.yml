name: demo
question: What do the lab's three networks, and huge pages, do to latency, bandwidth and a solver?
workloads:
  - name: pingpong
    parameters: {seconds: 0.5, max_bytes: 1048576}
  - name: stream
    parameters: {seconds: 0.2, array_bytes: 67108864}
  - name: cg
    parameters: {cells: 96x96x16}
  - name: hpcc
    size: smoke
    factors: {interconnect: unshaped, tuning: default}
    repeats: 1
factors:
  interconnect: [1gbe, 10gbe, unshaped]
  tuning: [default, no-thp]
repeats: 4
sections: [interconnects]
