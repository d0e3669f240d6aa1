---
summary: NWChem with OpenBLAS, and molecules for it
openmpi: &openmpi
  packages: [nwchem-openmpi, libopenblas0-serial]
  build_packages: [nwchem-data]
  programs: [/usr/bin/nwchem.openmpi]
  source: nwchem
  build: sh install.sh
mpich:
  <<: *openmpi
  packages: [nwchem-mpich, libopenblas0-serial]
  programs: [/usr/bin/nwchem.mpich]
