# After Sandia's comparison of a lightweight kernel with Linux (2008). Today's counterpart of that kernel is
# a quiet Linux with huge pages. Levels that the site lacks are skipped.
name: os
question: What does a quieter operating system, or another page size, gain on the same nodes?
workloads:
  - hpcc
  - os-noise
  - hydro-materials
  - torus-pic
  - scattering
  - sweep
  - ocean
  - contact
  - flame
  - amr
  - hydro
  - mesh-transport
  - {name: hydro-transpose, factors: {layout: 2-nodes-full}}
factors:
  tuning: [default, no-thp, quiet, tickless]
  layout: [2-nodes-full, 16-on-4, 4-on-4, 4-on-2, 4-on-1]
layouts:
  2-nodes-full: {nodes: 2}
  16-on-4: {nodes: 4, ranks_per_node: 4}
  4-on-4: {nodes: 4, ranks_per_node: 1}
  4-on-2: {nodes: 2, ranks_per_node: 2}
  4-on-1: {nodes: 1, ranks_per_node: 4}
size: quick
sections: [ratios, improvements]
