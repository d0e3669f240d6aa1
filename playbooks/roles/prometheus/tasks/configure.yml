---
- name: Require a scrape interval that the rules can work with
  ansible.builtin.assert:
    that: prometheus_scrape_interval is match('([1-9]|[1-5][0-9])s$')
    fail_msg: prometheus_scrape_interval is {{ prometheus_scrape_interval }}; set it between 1s and 59s.
    quiet: true

- name: Have a directory for Prometheus' configuration
  ansible.builtin.file:
    path: "{{ prometheus_config_dir }}"
    state: directory
    mode: u+rwx

- name: Write the rules and the list of nodes
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: "{{ prometheus_files[item] }}"
    mode: "0644"
  loop: "{{ ['rules', 'nodes'] + (['scrape'] if prometheus_mode == 'existing' else []) }}"

- name: Say how the site's Prometheus takes them in
  ansible.builtin.debug:
    msg: >-
      List {{ prometheus_files.rules }} under rule_files and {{ prometheus_files.scrape }} under
      scrape_config_files (before Prometheus 2.43, paste in its jobs), then reload Prometheus.
  when: prometheus_mode == 'existing'
