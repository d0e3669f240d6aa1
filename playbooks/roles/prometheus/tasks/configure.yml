---
- name: Require a scrape interval that the rules can work with
  ansible.builtin.assert:
    that: prometheus_scrape_interval is match('([1-9]|[1-5][0-9])s$')
    fail_msg: prometheus_scrape_interval is {{ prometheus_scrape_interval }}; set it between 1s and 59s.
    quiet: true

- name: Write Prometheus' configuration, its rules and the list of nodes
  shakedown_files:
    files:
      - { path: "{{ prometheus_config_dir }}", mode: u+rwx }
      - path: "{{ prometheus_files.rules }}"
        content: "{{ lookup('ansible.builtin.template', 'rules.j2') | string }}"
        mode: "0644"
      - path: "{{ prometheus_files.nodes }}"
        content: "{{ lookup('ansible.builtin.template', 'nodes.j2') | string }}"
        mode: "0644"
      - path: "{{ prometheus_files[prometheus_part] }}"
        content: "{{ lookup('ansible.builtin.template', prometheus_part ~ '.j2') | string }}"
        mode: "0644"
  vars:
    prometheus_part: "{{ 'scrape' if prometheus_mode == 'existing' else 'main' }}"

- name: Say how the site's Prometheus takes them in
  ansible.builtin.debug:
    msg: >-
      List {{ prometheus_files.rules }} under rule_files and {{ prometheus_files.scrape }} under
      scrape_config_files (before Prometheus 2.43, paste in its jobs), then reload Prometheus.
  when: prometheus_mode == 'existing'
