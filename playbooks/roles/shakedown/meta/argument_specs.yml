---
argument_specs:
  main:
    short_description: Check the inventory, and put Shakedown's node program on the shared directory
    options:
      shakedown_dir:
        type: str
        required: true
        description: A directory of the user's own that the login and compute nodes all see.
      shakedown_studies:
        type: list
        elements: raw
        description: >-
          Shipped names or paths from the inventory. A mapping has the key `study`, and keys that replace
          the study's own, such as `size`, `repeats` or `seed`.
      shakedown_name: {type: str, description: "The cluster's name in reports. By default, Slurm's."}
      shakedown_partition: {type: str, description: "By default, Slurm's default partition."}
      shakedown_slurm_options: {type: dict, description: "sbatch options for every job, such as account, qos or constraint."}
      shakedown_exclusive: {type: bool, description: Ask for whole nodes and all their memory.}
      shakedown_throttle: {type: int, description: The most blocks of an array that run at once.}
      shakedown_queue_minutes: {type: int, description: How long the probe and the trial wait for their jobs.}
      shakedown_allow_disruptive: {type: bool, description: "Allow what can disturb other users, without a reservation."}
      shakedown_container: {type: dict, description: "program, modules, mode (sif, unpacked or per-node) and share_namespace of the container runtime."}
      shakedown_mpi: {type: dict, description: "For each MPI: modules, prefix, mpirun, model, launcher, env and image."}
      shakedown_image: {type: dict, description: "bundles, workloads, base, source, cpu and compression."}
      shakedown_interconnects: {type: dict, description: The site's own levels.}
      shakedown_tunings: {type: dict, description: The site's own levels.}
      shakedown_layouts: {type: dict, description: The site's own levels.}
      shakedown_filesystems: {type: dict, description: The directories that storage workloads may write in.}
      shakedown_reprobe: {type: bool, description: Probe the nodes even if they were probed before.}
      shakedown_lab: {type: bool, description: Mark every result as not from real hardware.}
      shakedown_python: {type: str, description: "Python 3.9 or later, on login and compute nodes. By default it is looked for."}
      shakedown_environment: {type: dict, description: "Variables that Slurm's commands need, such as PATH and SLURM_CONF."}
      shakedown_command:
        type: str
        description: >-
          The path of `shakedown` on the control machine. By default, the one installed with Ansible, or else the
          one on PATH.
      shakedown_cache_dir: {type: str, description: Where images are built and kept on the control machine.}
