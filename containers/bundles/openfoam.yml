---
summary: OpenFOAM's icoFoam, and a flow for it whose answer is known
openmpi:
  packages: [openfoam]
  programs: [/usr/bin/icoFoam]
  source: openfoam
  build: sh install.sh
