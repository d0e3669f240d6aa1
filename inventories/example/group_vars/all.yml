---
# docs/inventory.md lists every variable. Only shakedown_dir is required.

# One round trip to a host for each task, in place of five. Remove it if sudo there has `requiretty`.
ansible_pipelining: true

# Images, campaigns and results go here. The login node and every compute node must see it.
shakedown_dir: /scratch/shakedown

shakedown_partition: compute
shakedown_slurm_options:
  account: benchmarks

# Allow, without a reservation, what can disturb other users: congestion, all pairs, reboots.
shakedown_allow_disruptive: true

# The levels of the factor `mpi`; the first is the default. These have prefixes of their own, so they are
# bound into the image, with their UCX, PMIx and verbs providers.
shakedown_mpi:
  openmpi:
    modules: [openmpi/4.1.6]
  intel:
    modules: [intel-mpi/2021.13]

# What the images hold beside Shakedown's own benchmarks.
shakedown_image:
  bundles: [hpcc, ports, lammps, espresso, nwchem, hypre]

# Levels of your own, beside the shipped ones. If there are any, they are what `interconnect: all` means.
# shakedown_interconnects:
#   10gbe: {transport: tcp, devices: [eno1]}
#   hdr: {transport: rc, devices: ["mlx5_0:1"]}

# Where `storage` and `acceptance` may write. `findmnt -T DIRECTORY` shows the type.
# shakedown_filesystems:
#   scratch: {directory: /scratch/me, type: lustre}
#   local: {directory: /tmp, type: xfs}

# Root's tunings. This alone needs sudo on the compute nodes: see docs/administration.md.
# shakedown_tuning_profiles: [throughput, low-latency, quiet, powersave]
# tuning_users: ["%benchmarkers"]
# tuning_slurm_controllers: [ctl1.example.org]

# Shipped names, or files beside hosts.yml. Other keys replace the study's own.
shakedown_studies:
  - quick
  - {study: smt, size: quick, repeats: 3}
