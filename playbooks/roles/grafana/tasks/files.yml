---
- name: Have Grafana's provisioning directories
  ansible.builtin.file:
    path: "{{ grafana_provisioning_dir }}/{{ item }}"
    state: directory
    mode: u+rwx
  loop: [datasources, dashboards]

- name: Install the dashboards
  ansible.builtin.copy:
    src: "{{ monitoring_source }}/grafana/dashboards/"
    dest: "{{ grafana_dashboards_dir }}/"
    mode: "0644"
    directory_mode: "0755"

# Grafana expands $NAME in these files, and takes $$ for a dollar sign.
- name: Provision the dashboards
  ansible.builtin.copy:
    content: "{{ {'apiVersion': 1, 'providers': [grafana_provider]} | to_nice_json | replace('$', '$$') }}\n"
    dest: "{{ grafana_provisioning_dir }}/dashboards/shakedown.yml"
    mode: "0644"
  vars:
    grafana_provider:
      name: Shakedown
      folder: Shakedown
      type: file
      options:
        path: "{{ grafana_dashboards_dir }}"

- name: Provision the data source
  ansible.builtin.copy:
    content: "{{ {'apiVersion': 1, 'datasources': [grafana_datasource]} | to_nice_json | replace('$', '$$') }}\n"
    dest: "{{ grafana_datasource_file }}"
    mode: "{{ '0644' if not monitoring_password else '0600' if grafana_ours | bool else '0640' }}"
  no_log: "{{ monitoring_password | length > 0 }}"
