# Figures that others published, for the report of the study `balance`. docs/report.md describes the keys.
credit: Sandia, 2009
machine: Red Storm and the InfiniBand cluster TLCC
tables:
  - section: balance
    title: bytes per flop
    note: The study divides by the nominal peak flop rate, where Shakedown divides by the measured one.
      Its interconnect figures for Red Storm follow from a ping-pong of 2.04 GB/s.
    columns: [system, STREAM (GB/s per node), ping-pong (GB/s), "memory, min", "interconnect, max", "interconnect, min"]
    rows:
      - [Red Storm quad, 8.774, 1.82, 0.249, 0.232, 0.058]
      - [TLCC, 15.1, 1.3, 0.107, 0.148, 0.009]
  - section: messaging
    title: messaging over ranks (MB/s)
    note: Shakedown's random-messaging gives the whole job's total, which need not be what the study counted.
    labels: 2
    columns: [pattern, system, 64 ranks, 256 ranks, "1,024 ranks"]
    rows:
      - [random messaging, Red Storm dual, 75.3, 71.9, 67.7]
      - [random messaging, Red Storm quad, 46.9, 45.0, 41.6]
      - [random messaging, TLCC, 3.64, 1.59, 0.43]
      - [bucket brigade 8 B, Red Storm dual, 1.2, 1.19, 1.19]
      - [bucket brigade 8 B, Red Storm quad, 0.86, 0.86, 0.86]
      - [bucket brigade 8 B, TLCC, 3.42, 3.37, 1.77]
      - [bucket brigade 1 MB, Red Storm dual, 1132.4, 1116.1, 1100.2]
      - [bucket brigade 1 MB, Red Storm quad, 632.2, 647.6, 654.7]
      - [bucket brigade 1 MB, TLCC, 344.1, 314.3, 275.47]
