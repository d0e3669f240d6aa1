---
- name: Manage the unit as root
  become: true
  vars:
    ansible_remote_tmp: /tmp # Root can't read a home directory that is mounted with root_squash.
    monitoring_unit_path: "{{ monitoring_unit_dir }}/{{ monitoring_unit_name }}"
    monitoring_unit_settings: "{{ lookup('ansible.builtin.template', 'service.j2') | string }}"
    monitoring_revision: >-
      SHAKEDOWN_REVISION={{
        (monitoring_unit_settings ~ monitoring_facts.digest ~ monitoring_service.revision | default('')) | hash('sha256') }}
  block:
    - name: Install the unit of {{ monitoring_service.name }}
      shakedown_files:
        files:
          - path: "{{ monitoring_unit_path }}"
            content: "{{ monitoring_unit_settings }}Environment={{ monitoring_revision }}\n"
            mode: "0644"
            # In check mode the program may not have been fetched, which the validator would hold against it.
            validate: "{{ [] if ansible_check_mode else ['systemd-analyze', 'verify'] }}"
        validate_as: "{{ monitoring_facts.user }}" # Root may be unable to see the program.
      when: monitoring_started | bool
      notify: A monitoring service is outdated

    # A play that ends early loses its handlers. So the process itself is asked which revision it started with.
    - name: See whether the current configuration is in use by {{ monitoring_service.name }}
      ansible.builtin.command:
        argv:
          - sh
          - -c
          - grep -qsxzF "$0" "/proc/$(systemctl show --property=MainPID --value "$1")/environ"
          - "{{ monitoring_revision }}"
          - "{{ monitoring_unit_name }}"
        expand_argument_vars: false
      register: monitoring_running
      changed_when: monitoring_running.rc != 0
      failed_when: monitoring_running.rc not in [0, 1, 2] or 'module_stderr' in monitoring_running
      check_mode: false
      when: monitoring_started | bool
      notify: A monitoring service is outdated

    - name: Restart it now, since the next tasks talk to it
      ansible.builtin.meta: flush_handlers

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
        state: "{{ monitoring_state }}"
        enabled: "{{ monitoring_started | bool }}"
      when: monitoring_unit_file is skipped or monitoring_unit_file.stat.exists

    - name: Take away the unit of {{ monitoring_service.name }}
      ansible.builtin.file:
        path: "{{ monitoring_unit_path }}"
        state: absent
      when: monitoring_removing | bool and monitoring_unit_file.stat.exists
