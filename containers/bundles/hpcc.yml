---
summary: HPC Challenge, with OpenBLAS
openmpi:
  packages: [hpcc, libopenblas0-serial]
  programs: [/usr/bin/hpcc]
# Debian builds it for Open MPI alone.
mpich:
  packages: [libopenblas0-serial]
  build_packages: [libopenblas-serial-dev]
  source: hpcc
  build: |
    sh upstream-source.sh hpcc
    cp Make.shakedown upstream/hpl/
    make -C upstream -j"$(nproc)" arch=shakedown
    install -D -t "$PREFIX/bin" upstream/hpcc
    install -D -m 644 -t "$PREFIX/share/hpcc" upstream/hpl/COPYRIGHT
