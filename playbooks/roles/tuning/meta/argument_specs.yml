---
argument_specs:
  main:
    short_description: Install root's tuning profiles, the program that switches them and the epilog that restores
    options:
      shakedown_tuning_profiles:
        type: raw
        description: >-
          A list of shipped profiles' names, and of mappings from a name to `settings` and `optional`.
      shakedown_admin_user: {type: str, description: "Who to log in as for root's tunings and systemd's units, if the usual user can't become root."}
      shakedown_allow_disruptive: {type: bool, description: Allow MTU and SMT control without a reservation.}
      tuning_state:
        type: str
        choices: [present, absent]
        description: With `absent`, the nodes are restored and everything is removed.
      tuning_users: {type: list, elements: str, description: "Who may tune: users, %groups or ALL. Required to install."}
      tuning_dir: {type: str, description: "A directory of the tuner's own on each node, which only root can change."}
      tuning_python: {type: str, description: "Root's Python, 3.9 or later. By default it is looked for."}
      tuning_slurm_bin: {type: str, description: "Where scontrol and squeue are, if not in /usr/bin."}
      tuning_slurm_conf: {type: str, description: The path of slurm.conf. Configless nodes use slurmd's copy.}
      tuning_slurm_controllers:
        type: list
        elements: str
        description: >-
          The hosts that run slurmctld, the primary first, and any others whose slurm.conf is to be kept the
          same. Naming them lets the role edit slurm.conf there and on the nodes, and reload it.
      tuning_site_epilog:
        type: str
        description: The site's own epilog, for the tuner's to run, where you put that in its place by hand.
      tuning_node_name: {type: str, description: "A host's name in Slurm, if Slurm can't tell it from the host name."}
      tuning_storage_interfaces:
        type: list
        elements: str
        description: >-
          Interfaces that carry storage, beyond those found from mounts and routes. Needed for network knobs
          on nodes that mount Lustre, GPFS, BeeGFS, Ceph and the like.
      tuning_boot_levels:
        type: dict
        description: For each Slurm feature that needs a reboot, `kernel_arguments`, `os_release` and `command`.
