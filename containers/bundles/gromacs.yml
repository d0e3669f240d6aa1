---
summary: GROMACS, and boxes of water for it
openmpi:
  packages: [gromacs]
  programs: [/usr/bin/gmx_mpi]
  source: gromacs
  build: sh install.sh
