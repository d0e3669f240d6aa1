---
summary: HPC Challenge, with OpenBLAS
openmpi:
  packages: [hpcc, libopenblas0-serial]
  programs: [/usr/bin/hpcc]
