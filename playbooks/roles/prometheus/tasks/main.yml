---
- name: Find Prometheus first, since promtool comes with it
  ansible.builtin.include_tasks: program.yml
  when: monitoring_started | bool and prometheus_mode != 'existing'

- name: Configure Prometheus
  ansible.builtin.include_tasks: configure.yml
  when: monitoring_started | bool

- name: Run Prometheus
  ansible.builtin.include_tasks: "{{ monitoring_state }}.yml"
  when: prometheus_mode != 'existing'
