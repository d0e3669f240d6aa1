# Figures that others published, for the report of the study `sweep-interconnect`. docs/report.md describes the keys.
credit: the HPC Advisory Council, 2014
machine: 1 to 4 nodes of 20 ranks
tables:
  - section: interconnects
    title: SNAP by network
    note: Weak scaling, at 512 cells per rank. Of the time in MPI, 61% was in Recv and 14% in Send.
    columns: [network, gain of InfiniBand over it, MPI share]
    rows:
      - [InfiniBand, "", 58%]
      - [10 GbE, +109%, 79%]
      - [1 GbE, +625%, 94%]
