# After Sandia's comparison of Red Storm with an InfiniBand cluster (2009). Run it on two systems, and give
# both campaigns to `compare` and `report`.
name: balance
question: How do memory and network measure up to the processors, and what does that do to scaling?
workloads:
  - {name: memory-latency, without: nodes}
  - {name: stream, without: nodes}
  - {name: peak-flops, without: nodes}
  - {name: pingpong, without: nodes}
  - {name: random-messaging, factors: {nodes: [2, up to 4, up to 16, up to 64]}}
  - {name: bucket-brigade, factors: {nodes: [2, up to 4, up to 16, up to 64]}}
  - {name: cg, factors: {layout: [default, unbound]}}
  - contact-search
  - hydro-materials
  - contact
  - {name: amg, parameters: {scaling: strong}}
  - lammps
factors:
  nodes: [1, up to 4, up to 16, up to 64]
size: study
profile: true
timeline: "0:1"
sections: [balance, messaging, scaling, ratios]
