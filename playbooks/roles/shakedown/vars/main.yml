---
shakedown_stage: "{{ shakedown_found_command.argv + ['stage'] }}"
shakedown_on_cluster: ["{{ shakedown_python }}", -I, "{{ shakedown_node_program }}"]
shakedown_settings:
  name: "{{ shakedown_name }}"
  directory: "{{ shakedown_dir }}"
  lab: "{{ shakedown_lab }}"
  allow_disruptive: "{{ shakedown_allow_disruptive }}"
  queue_minutes: "{{ shakedown_queue_minutes }}"
  slurm:
    partition: "{{ shakedown_partition }}"
    options: "{{ shakedown_slurm_options }}"
    exclusive: "{{ shakedown_exclusive }}"
    throttle: "{{ shakedown_throttle }}"
  container: "{{ shakedown_container }}"
  mpi: "{{ shakedown_mpi }}"
  image: "{{ shakedown_image }}"
  interconnects: "{{ shakedown_interconnects }}"
  tunings: "{{ shakedown_tunings }}"
  layouts: "{{ shakedown_layouts }}"
  filesystems: "{{ shakedown_filesystems }}"
