---
summary: fio, for a node's own disks
openmpi: &either
  packages: [fio]
  programs: [/usr/bin/fio]
mpich: *either
