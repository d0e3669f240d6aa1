---
# Brings monitoring_service to monitoring_state. It has a name and a mode; to be started, argv, address and port; and
#   watch, revision     files, and any text, whose change calls for a restart
#   quiet               keep its output only if it fails to start
#   reads, writes       paths that it needs beyond those in argv, and the directories that it writes
#   system_calls, reports_mounts, has_plugins     exceptions to hardening.j2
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
    no_new_privileges: "{{ monitoring_hardening }}"
  register: monitoring_own_process

- name: Hand over to systemd
  ansible.builtin.include_tasks: systemd.yml
  when: monitoring_service.mode == 'systemd'
