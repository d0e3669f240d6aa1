---
summary: LAMMPS, with the rhodopsin benchmark from its source package
openmpi:
  packages: [lammps]
  build_packages: [xz-utils]
  programs: [/usr/bin/lmp]
  source: lammps
  build: |
    sh upstream-source.sh lammps '*/bench/in.rhodo.scaled' '*/bench/data.rhodo'
    sh install.sh upstream/bench
