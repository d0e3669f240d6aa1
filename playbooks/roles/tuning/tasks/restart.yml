---
# `scontrol reconfigure` doesn't make slurmd read helpers.conf again. Running jobs outlive its restart.
- name: Restart slurmd, where it runs the boot levels' helpers
  ansible.builtin.command: systemctl try-restart slurmd.service # noqa: command-instead-of-module
  when: tuning_helpers is changed and tuning_has_systemd | bool and tuning_has_helpers | bool
  changed_when: true
