---
# The lab of `shakedown lab up`.
ansible_python_interpreter: /usr/bin/python3

shakedown_dir: /var/lib/shakedown-lab/shared/shakedown
shakedown_mpi:
  openmpi: {mpirun: mpirun.openmpi}
shakedown_image:
  bundles: [hpcc, ports]
  compression: zstd
shakedown_interconnects:
  1gbe: {summary: TCP over a link shaped to 1 Gbit/s, transport: tcp, devices: eth1}
  10gbe: {summary: TCP over a link shaped to 10 Gbit/s, transport: tcp, devices: eth2}
  unshaped: {summary: TCP over a link as fast as the cores can drive it, transport: tcp, devices: eth3}
shakedown_studies: [demo]

prometheus_scrape_interval: 1s
results_exporter_python: /var/lib/shakedown-lab/shared/python/python
