---
tuning_state: present
tuning_users: []
tuning_dir: /opt/shakedown-tune
tuning_python: ""
tuning_slurm_bin: ""
tuning_slurm_conf: /etc/slurm/slurm.conf
tuning_slurm_controllers: []
tuning_site_epilog: ""
tuning_node_name: ""
tuning_boot_levels: {}
