# After the HPC Advisory Council's study of MILC (2013): strong scaling of one lattice.
name: lattice-interconnect
question: How much do the network and the MPI library matter to lattice QCD?
workloads:
  - {name: lattice, parameters: {scaling: strong}}
  # One node uses no network.
  - {name: lattice, as: lattice-1-node, parameters: {scaling: strong}, without: interconnect, factors: {nodes: 1}}
factors:
  interconnect: [all]
  mpi: [all]
  nodes: [2, up to 4]
size: study
profile: true
sections: [interconnects, scaling]
