# Figures that others published, for the report of the study `lattice-interconnect`. docs/report.md describes the keys.
credit: the HPC Advisory Council, 2013
machine: 1 to 4 nodes of 16 ranks
tables:
  - section: interconnects
    title: MILC by network
    note: >-
      Strong scaling of a 32x32x32x36 lattice. 1 GbE gained nothing past one node, and one MPI library beat another by
      20%. Of the time in MPI, 75% was in Wait and 17% in Allreduce.
    columns: [network, gain of InfiniBand over it, MPI share]
    rows:
      - [InfiniBand, "", 29%]
      - [10 GbE, +32%, 41%]
      - [1 GbE, +332%, 84%]
