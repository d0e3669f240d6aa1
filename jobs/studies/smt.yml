# After NERSC's study of hardware threads and core specialization on the Cray XC30 (2013). The measure is
# performance per node. A proxy's problem depends on its ranks, so those are fixed, and a last node that they fill in
# part counts in part. The two applications solve one problem on any number of ranks, so their nodes are fixed.
name: smt
question: Do hardware threads, or a core kept for the system, get more work out of a node?
workloads:
  - {name: multi-latency, without: [ranks, layout]}
  - {name: bandwidth, without: [ranks, layout]}
  - {name: bibandwidth, without: [ranks, layout]}
  - {name: alltoall, without: [ranks, layout], factors: {nodes: [2, up to 8, up to 32, up to 128]}}
  - name: overlap
    without: ranks
    factors: {layout: [default, core-spec], nodes: 2}
  - name: overlap
    as: overlap-1-pair
    without: ranks
    factors: {layout: [default, core-spec], nodes: 2, ranks_per_node: 1}
  - atmosphere
  - torus-pic
  - beam-pic
  - low-mach
  - lattice
  - {name: espresso, without: ranks, factors: {nodes: up to 2}}
  - {name: nwchem, without: ranks, factors: {nodes: up to 2}}
factors:
  layout: [mpi, mpi-smt, mpi-smt-spec, hybrid-smt, hybrid-smt-spec]
  ranks: [up to 32*cores]
size: study
sections: [per-node, overlap, protocol-switch]
