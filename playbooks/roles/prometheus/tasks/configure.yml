---
- name: Require a scrape interval that the rules can work with
  ansible.builtin.assert:
    that: prometheus_scrape_interval is match('([1-9]|[1-5][0-9])s$')
    fail_msg: prometheus_scrape_interval is {{ prometheus_scrape_interval }}; set it between 1s and 59s.
    quiet: true

- name: Refuse to write over the site's files, and make the directory if it is missing
  monitoring_claim:
    files: "{{ prometheus_claims }}"
    directories: ["{{ prometheus_config_dir }}"]

- name: Refuse to prune the site's series
  monitoring_data_dir:
    path: "{{ prometheus_data_dir }}"
    holds: [wal]
    config: "{{ prometheus_files.main }}"
    variable: prometheus_data_dir
  when: prometheus_mode != 'existing' and prometheus_data_dir != monitoring_dir ~ '/prometheus-data'

- name: Check that the site's Prometheus will come to no harm
  ansible.builtin.include_tasks: site.yml
  when: prometheus_mode == 'existing'

- name: Find the configuration's validator
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: promtool
  vars:
    monitoring_promtool_hints: >-
      {{ [] if prometheus_mode == 'existing' else [monitoring_program | dirname ~ '/promtool'] }}

- name: Require the promtool that the inventory names
  ansible.builtin.fail:
    msg: monitoring_promtool is {{ monitoring_promtool }}, which is not a program here. Correct it, or unset it.
  when: monitoring_promtool | length > 0 and monitoring_promtool_check | length == 0

- name: Warn that nothing validates the configuration
  ansible.builtin.debug:
    msg: >-
      There is no promtool here, so Prometheus' configuration and rules are written without being validated.
      Install it, or set monitoring_promtool to its path.
  when: monitoring_promtool_check | length == 0

- name: Write Prometheus' configuration, its rules and the list of nodes
  shakedown_files:
    files:
      - path: "{{ prometheus_files.password if monitoring_password and prometheus_mode == 'existing' else '' }}"
        secret: "{{ monitoring_password }}"
        mode: "{{ prometheus_reader.mode | default('0600') }}"
        group: "{{ prometheus_reader.group | default('') }}"
      - path: "{{ prometheus_files.rules }}"
        content: "{{ lookup('ansible.builtin.template', 'rules.j2') | string }}"
        mode: "0644"
        validate: "{{ monitoring_promtool_check and monitoring_promtool_check + ['rules'] }}"
      - path: "{{ prometheus_files.nodes }}"
        content: "{{ prometheus_nodes | to_nice_json }}\n"
        mode: "0644"
      - path: "{{ prometheus_files[prometheus_part] }}"
        content: "{{ lookup('ansible.builtin.template', prometheus_part ~ '.j2', template_vars=prometheus_joined) | string }}"
        mode: "0644"
        validate: "{{ monitoring_promtool_check and monitoring_promtool_check + ['config'] }}"
      - path: "{{ prometheus_files.web if monitoring_secured | bool and prometheus_mode != 'existing' else '' }}"
        secret: "{{ monitoring_web_config | to_json }}\n"
        mode: "0600"
        validate: "{{ monitoring_promtool_check and monitoring_promtool_check + ['web-config'] }}"
  vars:
    prometheus_part: "{{ 'scrape' if prometheus_mode == 'existing' else 'main' }}"
    # The site's Prometheus can't get at Shakedown's own copy of the password.
    prometheus_joined: "{{ {'monitoring_password_file': prometheus_files.password} if prometheus_mode == 'existing' else {} }}"

- name: Say how the site's Prometheus takes them in
  ansible.builtin.debug:
    msg: >-
      List {{ prometheus_files.rules }} under rule_files and {{ prometheus_files.scrape }} under
      scrape_config_files (before Prometheus 2.43, paste in its jobs), then reload Prometheus.
  when: prometheus_mode == 'existing'
