---
- name: Find or fetch Grafana
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: program
  vars:
    monitoring_release:
      name: grafana
      version: "{{ grafana_version }}"
      known: "{{ grafana_releases }}"
      program: "{{ grafana_program }}"
      installed: [/usr/share/grafana/bin/grafana]
      inside: bin/grafana
      download: "{{ grafana_download }}"
      url: "{{ grafana_release_url }}"
      archive: "{{ grafana_archive }}"
      sha256: "{{ grafana_sha256 }}"

- name: Note whether there is a Grafana
  ansible.builtin.set_fact:
    grafana_available: "{{ monitoring_program | length > 0 }}"
    grafana_note: >-
      {{ 'Grafana is at ' ~ grafana_url ~ ' (user admin, password in ' ~ grafana_password_file ~ ')' if monitoring_program
         else 'No Grafana was started: ' ~ monitoring_program_lack ~ '. Its dashboards are in ' ~ grafana_dashboards_dir }}

# From 13.2 on, the Prometheus data source is among them. Some packages move them out of Grafana's home.
- name: Look for the plugins that came with Grafana
  ansible.builtin.stat:
    path: "{{ grafana_home }}/data/plugins-bundled"
  register: grafana_bundle
  when: grafana_available | bool and grafana_home == '/usr/share/grafana'

- name: Write Grafana's configuration, and make the administrator's password once
  shakedown_files:
    files:
      - path: "{{ grafana_config_file }}"
        content: "{{ lookup('ansible.builtin.template', 'grafana.ini.j2') | string }}"
        mode: "0644"
      - path: "{{ grafana_password_file }}"
        content: "{{ lookup('ansible.builtin.password', '/dev/null', chars=['ascii_letters', 'digits'], length=24) }}"
        mode: "0600"
        force: false
  no_log: true

- name: Start Grafana
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: service
  vars:
    monitoring_service:
      name: grafana
      mode: "{{ grafana_mode }}"
      argv:
        - "{{ monitoring_program }}"
        - server
        - --homepath={{ grafana_home }}
        - --config={{ grafana_config_file }}
      address: "{{ grafana_address }}"
      port: "{{ grafana_port }}"
      watch: ["{{ grafana_config_file }}", "{{ grafana_datasource_file }}"]
      reads: ["{{ grafana_dashboards_dir }}"]
      writes: ["{{ grafana_data_dir }}"]
      has_plugins: true # They may compile code as they run.
  when: grafana_available | bool

# An open port says little: Grafana may yet give up over its database or its provisioning.
- name: Wait for Grafana to say that it is well
  ansible.builtin.uri:
    url: "{{ monitoring_scheme }}://{{ '[' ~ grafana_address ~ ']' if ':' in grafana_address else grafana_address }}:{{ grafana_port }}/api/health"
    validate_certs: false # It is sent no secret, and its certificate may be for the name in grafana_url alone.
    use_proxy: false
    timeout: 10
  register: grafana_health
  until: grafana_health.json.database | default('') == 'ok'
  retries: "{{ grafana_patience_seconds | int // 2 }}"
  delay: 2
  ignore_errors: true # The next task names the cure.
  when: grafana_available | bool and not ansible_check_mode

- name: Require a Grafana that is well
  ansible.builtin.fail:
    msg: >-
      Grafana was started, but its /api/health on {{ grafana_address }} port {{ grafana_port }} does not say that it
      is well: {{ grafana_health.msg }}.
      {{ '`journalctl -u shakedown-grafana`' if grafana_mode == 'systemd'
         else monitoring_dir ~ '/run/' ~ inventory_hostname ~ '/grafana.log' }} says why.
  when: grafana_health is failed
