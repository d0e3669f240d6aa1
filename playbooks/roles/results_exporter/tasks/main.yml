---
- name: Require a single monitoring host
  ansible.builtin.assert:
    that: ansible_play_hosts_all | length == 1
    fail_msg: The inventory's group monitoring has several hosts; keep one.
    quiet: true

- name: Run the results exporter
  ansible.builtin.include_tasks: "{{ monitoring_state }}.yml"
