# Figures that others published, for the report of the study `os`. docs/report.md describes the keys.
credit: Sandia, 2008
machine: nodes that ran Compute Node Linux (CNL) and the lightweight kernel Catamount (CNW)
tables:
  - section: ratios
    title: HPCC on 16,384 ranks
    note: Each figure is from one run.
    columns: [test, CNL, CNW, ratio]
    rows:
      - [PTRANS (GB/s), 598.7, 894.1, 1.49]
      - [STREAM (GB/s), 24721, 36499, 1.48]
      - [RandomAccess (GUP/s), 12.7, 23.4, 1.85]
      - [FFT (GFLOP/s), 1963.8, 2272.2, 1.16]
  - section: improvements
    title: applications with 16 ranks on 4 nodes
    note: Each figure is from one run. For UMT the study prints 0.44%; the figure here follows from its times.
    columns: [code, CNL (s), CNW (s), improvement]
    rows:
      - [CTH, 1513.1, 1298.1, +16.6%]
      - [GTC, 664.9, 670.6, −0.85%]
      - [LSMS, 290.1, 276.7, +4.84%]
      - [PARTISN, 499.3, 491.3, +1.62%]
      - [POP, 153.8, 151.9, +1.22%]
      - [PRONTO, 241.5, 222.0, +8.78%]
      - [S3D, 1949.1, 1948.9, +0.01%]
      - [SAGE, 267.8, 234.9, +14.0%]
      - [SPPM, 847.8, 845.0, +0.33%]
      - [UMT, 502.7, 472.3, +6.44%]
  - section: improvements
    title: applications at scale
    columns: [code, improvement of CNW over CNL]
    rows:
      - ["POP on 4,800 cores", +16.8%]
      - ["POP on 20,000 cores", +31.4%]
      - [GTC, +1% to +3.5%]
