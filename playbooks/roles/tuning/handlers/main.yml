---
- name: Have systemd read the tuner's unit
  ansible.builtin.systemd_service:
    daemon_reload: true

# `scontrol reconfigure` doesn't make slurmd read helpers.conf again. Running jobs outlive its restart.
# Handlers run in the order written, so that no node reports a boot level that the controller doesn't know.
- name: Restart slurmd, so that it forgets the boot levels
  ansible.builtin.command: systemctl try-restart slurmd.service # noqa: command-instead-of-module
  when: tuning_state == 'absent' and tuning_runs_helpers | bool
  changed_when: true
  listen: Boot levels changed

- name: Have Slurm reload its configuration # noqa: run-once[task]
  ansible.builtin.command: scontrol reconfigure
  environment: "{{ tuning_environment }}"
  run_once: true
  changed_when: true
  listen: [Epilog changed, Boot levels changed]

- name: Restart slurmd, so that it reads the boot levels
  ansible.builtin.command: systemctl try-restart slurmd.service # noqa: command-instead-of-module
  when: tuning_state == 'present' and tuning_runs_helpers | bool
  changed_when: true
  listen: Boot levels changed
