---
summary: CP2K with OpenBLAS, and crystals of ice for it
openmpi:
  packages: [cp2k, libopenblas0-openmp]
  programs: [/usr/bin/cp2k.psmp]
  source: cp2k
  build: sh install.sh
