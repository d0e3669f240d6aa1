---
tuning_program: "{{ tuning_dir }}/tune"
tuning_plan: "{{ tuning_planned.stdout | from_json }}"
tuning_epilog_line: Epilog={{ tuning_dir }}/epilog
tuning_disabled: "#shakedown-tune runs this# "
tuning_helpers_conf: "{{ tuning_slurm_conf | dirname }}/helpers.conf"
tuning_unit: /etc/systemd/system/shakedown-tune.service
tuning_reload_mark: /var/lib/shakedown-tune.reload
tuning_has_conf: "{{ tuning_slurm_conf in tuning_found.stdout_lines }}"
tuning_has_systemd: "{{ '/run/systemd/system' in tuning_found.stdout_lines }}"
tuning_has_helpers: "{{ 'node_features/helpers' in tuning_slurm_config.stdout }}"
tuning_runs_helpers: "{{ tuning_boot_levels is truthy and tuning_has_systemd | bool and tuning_has_helpers | bool }}"
tuning_was_installed: "{{ '/etc/shakedown/tuner.json' in tuning_found.stdout_lines }}"
tuning_environment:
  PATH: "{{ [tuning_slurm_bin, '/usr/sbin:/usr/bin:/sbin:/bin'] | select | join(':') }}"
  SLURM_CONF: "{{ tuning_slurm_conf if tuning_has_conf | bool else '/run/slurm/conf/slurm.conf' }}"
tuning_edits_here: "{{ tuning_slurm_controllers is truthy and tuning_has_conf | bool }}"
# The hosts whose files this one edits: its own, and for the first of the play, the controllers'.
tuning_edited: >-
  {{ ([inventory_hostname] if tuning_edits_here | bool else [])
     + (tuning_slurm_controllers | difference(ansible_play_hosts) if inventory_hostname == ansible_play_hosts[0] else []) }}
tuning_options:
  dir: "{{ tuning_dir }}"
  users: "{{ tuning_users }}"
  slurm_bin: "{{ tuning_slurm_bin }}"
  slurm_conf: "{{ tuning_slurm_conf }}"
  site_epilog: "{{ tuning_site_epilog }}"
  storage_interfaces: "{{ tuning_storage_interfaces | default(none) }}"
  boot_levels: "{{ tuning_boot_levels }}"
