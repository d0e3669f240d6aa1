---
shakedown_name: ""
shakedown_partition: ""
shakedown_slurm_options: {}
shakedown_exclusive: true
shakedown_throttle: 4
shakedown_queue_minutes: 60
shakedown_allow_disruptive: false
shakedown_container: {}
shakedown_mpi:
  default: {}
shakedown_image:
  bundles: [hpcc, ports]
shakedown_interconnects: {}
shakedown_tunings: {}
shakedown_layouts: {}
shakedown_filesystems: {}
shakedown_studies: [quick]
shakedown_reprobe: true
shakedown_lab: false
shakedown_command: ""
shakedown_cache_dir: "{{ lookup('ansible.builtin.env', 'HOME') }}/.cache/shakedown"
