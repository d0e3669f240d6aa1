name: demo
question: Which of the lab's networks should a solver use, and why?
workloads:
  - name: pingpong
    parameters: {seconds: 0.5, min_bytes: 512}
    without: tuning
  - name: stream
    parameters: {seconds: 0.2, array_bytes: 67108864}
    factors: {interconnect: unshaped}
  - name: cg
    parameters: {cells: 256x256x2} # Thin, so that each rank has much surface to exchange.
  - name: hpcc
    size: smoke
    factors: {interconnect: unshaped, tuning: default}
    repeats: 1
factors:
  interconnect: [1gbe, 10gbe, unshaped]
  tuning: [default, no-thp]
repeats: 6
profile: true
sections: [interconnects]
