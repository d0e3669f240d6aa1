# Run it with `shakedown submit --follow`. `shakedown outliers` gives the verdict, and `shakedown report` the certificate.
name: acceptance
question: Is every node, port, link and switch sound?
workloads:
  - {name: stream, alone: true}
  - {name: peak-flops, alone: true}
  - {name: memory-latency, alone: true}
  - {name: os-noise, alone: true}
  # Once, since it is long. A node that looks slow runs it three more times.
  - {name: node-hpl, repeats: 1, timeout: 4800}
  - {name: all-pairs, parameters: {rounds: 64, links: 8}}
  - {name: port-rdma, timeout: 600}
  - {name: port-tcp, timeout: 600}
  # Where the inventory names file systems: each node's own disks, and what all nodes share.
  - {name: storage-stream, as: local-storage, alone: true, size: quick, factors: {filesystem: all local}}
  - {name: storage-stream, as: shared-storage, size: quick, factors: {filesystem: all shared}}
every_node: true
factors:
  nodes: [up to 64] # In one job.
size: study
repeats: 3
retest: true
