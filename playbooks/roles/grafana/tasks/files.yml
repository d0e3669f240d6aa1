---
- name: Refuse to write over the site's files, and make the directories that are missing
  monitoring_claim:
    files: "{{ grafana_claims }}"
    rivals: "{{ grafana_rivals if monitoring_site_checks | bool else [] }}"
    directories: "{{ grafana_directories }}"

# Its own directory is Shakedown's. Another may be the site's: grafana.grafana has the same variable.
- name: Refuse to open the site's database
  monitoring_data_dir:
    path: "{{ grafana_data_dir }}"
    holds: [grafana.db, plugins]
    config: "{{ grafana_config_file }}"
    variable: grafana_data_dir
  when: grafana_ours | bool and grafana_data_dir != monitoring_dir ~ '/grafana/data'

# Grafana does not start if it finds a provisioning file, or a directory of dashboards, that it can't read.
- name: Check that the site's Grafana can read the files
  monitoring_reader:
    user: "{{ grafana_site_user }}"
    variable: grafana_site_user
    paths: "{{ grafana_directories if monitoring_site_checks | bool else [] }}"
    reaches: "{{ grafana_provisioning_dir }}/datasources"
    secret: "{{ grafana_datasource_file if monitoring_password else '' }}"
  register: grafana_reader
  when: not grafana_ours | bool

- name: Refuse a data source that would keep the site's Grafana from starting
  ansible.builtin.fail:
    msg: >-
      {{ grafana_datasource_file }} would hold the password, and the site's Grafana can't start if it can't read that
      file.
      {{ 'It runs as ' ~ grafana_site_user ~ ', whose group you are not allowed to give the file to.' if grafana_reader.is_known
      else 'There is no user ' ~ grafana_site_user ~ ' here.' }}
      Set grafana_site_user to the user that it runs as, as a name or as UID:GID, and run the playbook as root or as a
      member of that user's group; or delete that file, if it is there, and set grafana_mode to api.
  when:
    - not grafana_ours | bool and monitoring_site_checks | bool and monitoring_password | length > 0
    - not grafana_reader.can_share

# Where its user and its provisioning directory both are, so is Grafana, whatever its URL.
- name: Check the data source's address
  ansible.builtin.include_tasks: reach.yml
  when: not grafana_ours | bool and not grafana_reader.is_known

# Grafana expands $NAME in these files, and takes $$ for a dollar sign.
- name: Provision the dashboards and the data source
  shakedown_files:
    files: "{{ [grafana_dashboard_files, grafana_provisioning_files] | flatten(1) }}"
  vars:
    grafana_provisioning_files:
      - path: "{{ grafana_provider_file }}"
        content: "{{ {'apiVersion': 1, 'providers': [grafana_provider]} | to_nice_json | replace('$', '$$') | string }}\n"
        mode: "0644"
      - path: "{{ grafana_datasource_file }}"
        secret: "{{ {'apiVersion': 1, 'datasources': [grafana_datasource]} | to_nice_json | replace('$', '$$') | string }}\n"
        mode: >-
          {{ '0644' if not monitoring_password else '0600' if grafana_ours | bool
             else grafana_reader.mode if grafana_reader.can_share else '0640' }}
        group: "{{ grafana_reader.group | default('') }}"
    grafana_dashboard_files: >-
      {%- set files = [] -%}
      {%- for source in grafana_sources -%}
      {%- set _ = files.append({'path': grafana_dashboards_dir ~ '/' ~ source | basename, 'mode': '0644',
                                'content': lookup('ansible.builtin.file', source, rstrip=false)}) -%}
      {%- endfor -%}
      {{ files }}
    grafana_provider:
      name: Shakedown
      folder: Shakedown
      type: file
      options:
        path: "{{ grafana_dashboards_dir }}"
