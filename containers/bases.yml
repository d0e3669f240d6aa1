---
# The distributions that an image can be built on, in order of preference, and what each one packages.
# `release` is for mmdebstrap, which is used where it can be; `from` is pulled otherwise.
bases:
  bookworm:
    title: Debian 12
    from: docker://debian:12
    release: bookworm
    glibc: "2.36"
    ucx: "1.13"
    packages: &debian [libgomp1, ucx-utils, ibverbs-providers]
    build_packages: &debian_build [gcc, make, libc6-dev, python3]
    mpi:
      openmpi: &openmpi {version: "4.1", packages: [openmpi-bin], build_packages: [libopenmpi-dev], mpicc: mpicc.openmpi}
      mpich: &mpich {version: "4.0", packages: [libmpich12], build_packages: [libmpich-dev, mpich], mpicc: mpicc.mpich}
  trixie:
    title: Debian 13
    from: docker://debian:13
    release: trixie
    glibc: "2.41"
    ucx: "1.18"
    packages: *debian
    build_packages: *debian_build
    mpi:
      openmpi: {<<: *openmpi, version: "5.0"}
      mpich: {<<: *mpich, version: "4.2"}
  noble:
    title: Ubuntu 24.04
    from: docker://ubuntu:24.04
    glibc: "2.39"
    ucx: "1.16"
    packages: *debian
    build_packages: *debian_build
    mpi:
      openmpi: *openmpi
      mpich: {<<: *mpich, version: "4.2"}
  # Chosen only by name. Its UCX moves with each minor release, so the host's MPI is always bound into it.
  el9:
    title: Enterprise Linux 9
    from: docker://almalinux:9
    manager: dnf
    automatic: false
    glibc: "2.34"
    packages: [libgomp, ucx, ucx-ib, ucx-rdmacm, ucx-cma, libibverbs, findutils]
    build_packages: [gcc, make, diffutils, python3]
    mpi:
      openmpi:
        version: "4.1"
        packages: [openmpi]
        build_packages: [openmpi-devel]
        mpicc: /usr/lib64/openmpi/bin/mpicc
        library_path: /usr/lib64/openmpi/lib
      mpich:
        version: "4.1"
        packages: [mpich]
        build_packages: [mpich-devel]
        mpicc: /usr/lib64/mpich/bin/mpicc
        library_path: /usr/lib64/mpich/lib
