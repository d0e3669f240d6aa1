---
summary: The program amg, which drives hypre's BoomerAMG
openmpi:
  packages: [libopenblas0-serial]
  build_packages: [libhypre-dev, libopenblas-serial-dev]
  source: hypre
  build: make install COMMON=/context/src/common WERROR=
