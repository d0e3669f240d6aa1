---
# The lab of `shakedown lab up --vm`. All that runs on its guests runs under Python 3.9, as on RHEL 9.
ansible_python_interpreter: /opt/python3.9/bin/python3
ansible_timeout: 120
shakedown_python: /opt/python3.9/bin/python3
tuning_python: /opt/python3.9/bin/python3

shakedown_dir: /home/bench/shakedown
shakedown_admin_user: admin
# Ranks and threads that spin would hold the few host threads that emulate them all.
shakedown_mpi:
  debian:
    env: &gentle {OMPI_MCA_mpi_yield_when_idle: 1, OMP_WAIT_POLICY: passive, LD_PRELOAD: /opt/lab/libnap.so}
  module:
    modules: [openmpi/5.0]
    env: *gentle
shakedown_image:
  bundles: [ports]
  compression: zstd
shakedown_studies: [demo-vm]

shakedown_tuning_profiles:
  - throughput
  - low-latency
  - quiet
  - powersave
  # These three turn every knob that the guests have: no frequencies, idle states or coalescing.
  - everything:
      settings:
        thp: madvise
        thp_defrag: defer
        numa_balancing: 0
        zone_reclaim: 1
        sysctl.kernel.watchdog: 0
        sysctl.vm.dirty_bytes: 100000000
        mtu.eth2: 2200
        irq_affinity: 0-1
        drop_caches: "on"
        huge_pages: 64
    no-smt: {settings: {smt: "off"}}
    by-tuned: {settings: {tuned: latency-performance, mtu.eth2: 2200}}
tuning_users: [bench]
tuning_slurm_controllers: [head]
tuning_boot_levels:
  stock: {}
  tickless: {kernel_arguments: [nohz_full=1-7, isolcpus=1-7]}

monitoring_mode: systemd
prometheus_scrape_interval: 30s
# Where the host's loopback reaches the head.
prometheus_address: 10.0.2.15
grafana_address: 10.0.2.15
