---
# Ansible logs in as the lab's ordinary user, over SSH.
ansible_ssh_common_args: -F /run/shakedown-lab/config/ssh_config
ansible_pipelining: true

shakedown_lab: true
shakedown_dir: /var/lib/shakedown-lab/shared/shakedown
shakedown_cache_dir: /var/lib/shakedown-lab
shakedown_allow_disruptive: true
shakedown_mpi:
  openmpi: {mpirun: mpirun.openmpi}
shakedown_image:
  bundles: [hpcc]
  compression: zstd
shakedown_interconnects:
  1gbe: {summary: TCP over a link shaped to 1 Gbit/s, transport: tcp, devices: eth1}
  10gbe: {summary: TCP over a link shaped to 10 Gbit/s, transport: tcp, devices: eth2}
  unshaped: {summary: TCP over a link as fast as the cores can drive it, transport: tcp, devices: eth3}
shakedown_studies: [demo]

monitoring_cache_dir: /var/lib/shakedown-lab
prometheus_scrape_interval: 1s
