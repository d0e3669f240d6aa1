---
- name: Describe the service
  when: monitoring_started | bool
  block:
    - name: Learn the user who owns the shared directory
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", user]

    - name: Sum up what calls for a restart
      monitoring_process:
        record: /dev/null
        state: described
        watch: "{{ monitoring_service.watch | default([]) }}"
        revision: "{{ monitoring_service.revision | default('') }}"
      register: monitoring_described

- name: Install the unit of {{ monitoring_service.name }}
  ansible.builtin.template:
    src: service.j2
    dest: /etc/systemd/system/shakedown-{{ monitoring_service.name }}.service
    mode: "0644"
  become: true
  register: monitoring_unit
  when: monitoring_started | bool

- name: Look for the unit of {{ monitoring_service.name }}
  ansible.builtin.stat:
    path: /etc/systemd/system/shakedown-{{ monitoring_service.name }}.service
  register: monitoring_unit_file

- name: Set the state of the service {{ monitoring_service.name }}
  ansible.builtin.systemd_service:
    name: shakedown-{{ monitoring_service.name }}
    state: "{{ 'restarted' if monitoring_unit is changed else monitoring_state }}"
    enabled: "{{ monitoring_started | bool }}"
    daemon_reload: "{{ monitoring_unit is changed }}"
  become: true
  when: monitoring_unit_file.stat.exists

- name: Take away the unit of {{ monitoring_service.name }}
  ansible.builtin.file:
    path: /etc/systemd/system/shakedown-{{ monitoring_service.name }}.service
    state: absent
  become: true
  when: monitoring_unit_file.stat.exists and monitoring_removing | bool
