name: energy
question: How much energy does a lower clock save, and what does it cost in time?
workloads:
  - cg # Bound by memory,
  - scattering # by arithmetic,
  - hydro # and by both.
factors:
  cpu_frequency: [default, all]
size: study
energy: true
