---
- name: Find what the unit depends on, as the user who owns the shared directory
  monitoring_unit_facts:
    watch: "{{ monitoring_service.watch | default([]) }}"
    reads: >-
      {{ monitoring_service.argv + monitoring_service.reads | default([])
         + [monitoring_dir, monitoring_tls_cert, monitoring_tls_key, monitoring_tls_ca] }}
    writes: "{{ monitoring_service.writes | default([]) }}"
    selinux: "{{ monitoring_selinux_dir }}"
    unit: "{{ monitoring_unit_name }}"
    address: "{{ monitoring_service.address }}"
    # In check mode, a process of the mode `user` has not really let go of it.
    port: "{{ omit if ansible_check_mode and monitoring_own_process is changed else monitoring_service.port }}"
  register: monitoring_facts
  when: monitoring_started | bool

- name: Manage the unit, as the usual user
  ansible.builtin.include_tasks: unit.yml
  when: shakedown_admin_user is not defined

- name: Manage the unit, as the administrator
  ansible.builtin.include_tasks: unit.yml
  vars:
    ansible_user: "{{ shakedown_admin_user }}"
  when: shakedown_admin_user is defined

# systemd calls a service started before its program has run.
- name: Wait for an answer from {{ monitoring_service.name }}
  ansible.builtin.wait_for:
    host: "{{ monitoring_service.address }}"
    port: "{{ monitoring_service.port }}"
    timeout: 300
    msg: >-
      {{ monitoring_unit_name }} does not listen on {{ monitoring_service.address }} port
      {{ monitoring_service.port }}. `journalctl -u {{ monitoring_unit_name }}` says why. If its restrictions are
      the cause, set monitoring_hardening to false.
  when: monitoring_running is changed and not ansible_check_mode
