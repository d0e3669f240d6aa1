---
summary: Quantum ESPRESSO's pw.x with OpenBLAS, and silicon crystals for it
openmpi:
  packages: [quantum-espresso, libopenblas0-serial]
  build_packages: [quantum-espresso-data]
  programs: [/usr/bin/pw.x]
  source: espresso
  build: sh install.sh
