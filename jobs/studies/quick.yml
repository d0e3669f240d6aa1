name: quick
question: In a few minutes, are the network, the memory and the processors as fast as they should be?
workloads:
  - pingpong
  - allreduce
  - cg
  - {name: stream, without: interconnect}
  - {name: peak-flops, without: interconnect}
  - {name: os-noise, without: interconnect}
factors:
  interconnect: [all]
size: quick
repeats: 3
sections: [interconnects, protocol-switch, balance]
