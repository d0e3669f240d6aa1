---
- name: Manage the unit as root
  become: true
  vars:
    ansible_remote_tmp: /tmp # Root can't read a home directory that is mounted with root_squash.
    monitoring_unit_name: shakedown-{{ monitoring_service.name }}.service
    monitoring_unit_path: /etc/systemd/system/{{ monitoring_unit_name }}
  block:
    - name: Install the unit of {{ monitoring_service.name }}
      shakedown_files:
        files:
          - path: "{{ monitoring_unit_path }}"
            content: "{{ lookup('ansible.builtin.template', 'service.j2') | string }}"
            mode: "0644"
      register: monitoring_unit
      when: monitoring_started | bool

    - name: Look for the unit of {{ monitoring_service.name }}
      ansible.builtin.stat:
        path: "{{ monitoring_unit_path }}"
        get_checksum: false
        get_mime: false
        get_attributes: false
      register: monitoring_unit_file
      when: ansible_check_mode or not monitoring_started | bool

    - name: Set the state of the service {{ monitoring_service.name }}
      ansible.builtin.systemd_service:
        name: "{{ monitoring_unit_name }}"
        state: "{{ 'restarted' if monitoring_unit is changed else monitoring_state }}"
        enabled: "{{ monitoring_started | bool }}"
        daemon_reload: "{{ monitoring_unit is changed }}"
      when: monitoring_unit_file is skipped or monitoring_unit_file.stat.exists

    - name: Take away the unit of {{ monitoring_service.name }}
      ansible.builtin.file:
        path: "{{ monitoring_unit_path }}"
        state: absent
      when: monitoring_removing | bool and monitoring_unit_file.stat.exists
