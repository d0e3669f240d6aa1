---
- name: Have directories for campaigns and monitoring
  shakedown_files:
    files:
      - { path: "{{ shakedown_dir }}/campaigns", mode: u+rwx }
      - { path: "{{ monitoring_dir }}", mode: "0755" }
      - { path: "{{ monitoring_password_file | dirname }}", mode: "0700" }

- name: Keep the password in a private file
  ansible.builtin.copy:
    content: "{{ monitoring_password }}"
    dest: "{{ monitoring_password_file }}"
    mode: "0600"
  no_log: true
  when: monitoring_password | length > 0

- name: Start the results exporter
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: service
  vars:
    monitoring_service:
      name: results-exporter
      mode: "{{ results_exporter_mode }}"
      argv: >-
        {{ [shakedown_python, shakedown_node_program, 'exporter', shakedown_dir ~ '/campaigns',
            '--address=' ~ results_exporter_address, '--port=' ~ results_exporter_port]
           + (['--python=' ~ results_exporter_python] if results_exporter_python else [])
           + (['--relay'] if monitoring_relayed | bool else [])
           + (['--tls-cert=' ~ monitoring_tls_cert, '--tls-key=' ~ monitoring_tls_key] if monitoring_tls_cert else [])
           + (['--user=' ~ monitoring_user, '--password-file=' ~ monitoring_password_file] if monitoring_password else [])
           + results_exporter_arguments }}
      address: "{{ results_exporter_address }}"
      port: "{{ results_exporter_port }}"
      watch: "{{ [monitoring_password_file, monitoring_tls_cert] | select | list }}"
      revision: "{{ shakedown_node_program_sha256 | default('') }}"
