---
- name: Sum up what calls for a restart, and learn the user who owns the shared directory
  monitoring_process:
    record: /dev/null
    state: described
    watch: "{{ monitoring_service.watch | default([]) }}"
    revision: "{{ monitoring_service.revision | default('') }}"
  register: monitoring_described
  when: monitoring_started | bool

- name: Manage the unit, as the usual user
  ansible.builtin.include_tasks: unit.yml
  when: shakedown_admin_user is not defined

- name: Manage the unit, as the administrator
  ansible.builtin.include_tasks: unit.yml
  vars:
    ansible_user: "{{ shakedown_admin_user }}"
  when: shakedown_admin_user is defined
