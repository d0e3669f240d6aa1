# Figures that others published, for the report of the study `smt`. docs/report.md describes the keys.
credit: NERSC, 2013
machine: the Cray XC30 "Edison"
tables:
  - section: per-node
    title: hardware threads and core specialization
    note: The codes were CAM, GAMESS, GTC, IMPACT-T, MAESTRO, MILC, PARATEC and MiniDFT, each at a fixed number of ranks.
    labels: 2
    columns: [layout, outcome]
    rows:
      - [MPI + SMT, "about twice the run time on half the nodes; more performance per node for 6 of the 8 codes"]
      - [with core specialization, less performance per node for all but MILC]
  - section: overlap
    title: overlap
    labels: 2
    columns: [measure, outcome]
    rows:
      - [overlap at 8 KB, as low as −2]
      - [core specialization, helped overlap only above 2 MB]
  - section: protocol-switch
    title: point-to-point messages
    columns: [measure, value]
    rows:
      - ["latency at 8 B, for up to 8 pairs", 1.5 us]
      - ["latency at 8 B, from the second socket", 2.4 us]
      - [one-way bandwidth, 10 GB/s]
      - [two-way bandwidth, 15 GB/s]
      - [protocol switch, 8 KB]
