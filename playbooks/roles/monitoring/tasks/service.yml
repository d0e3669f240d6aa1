---
# Brings monitoring_service (name, mode and, to start it, argv, address, port, watch) to monitoring_state.
- name: Set the state of {{ monitoring_service.name }}
  monitoring_process:
    record: "{{ monitoring_dir }}/run/{{ inventory_hostname }}/{{ monitoring_service.name }}.json"
    state: "{{ monitoring_state if monitoring_service.mode == 'user' else 'stopped' }}"
    argv: "{{ monitoring_pinning + monitoring_service.argv | default([]) }}"
    watch: "{{ monitoring_service.watch | default([]) }}"
    revision: "{{ monitoring_service.revision | default('') }}"
    address: "{{ monitoring_service.address | default(omit) }}"
    port: "{{ monitoring_service.port | default(omit) }}"
    quiet: "{{ monitoring_service.quiet | default(false) }}"

- name: Hand over to systemd
  ansible.builtin.include_tasks: systemd.yml
  when: monitoring_service.mode == 'systemd'
