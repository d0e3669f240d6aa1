---
# Node exporters, Prometheus, the results exporter and Grafana. docs/monitoring.md describes the modes.
# To stop them all: -e monitoring_state=stopped
- name: Export the nodes' counters
  hosts: compute
  gather_facts: false
  tags: [monitoring]
  roles:
    - node_exporter

- name: Collect and show counters and results
  hosts: monitoring
  gather_facts: false
  tags: [monitoring]
  pre_tasks:
    - name: Deploy the node program, unless an earlier stage has
      ansible.builtin.include_role:
        name: shakedown
      when: shakedown_node_program is not defined and monitoring_state == 'started'
  roles:
    - results_exporter
    - prometheus
    - grafana
  tasks:
    - name: Publish the addresses
      ansible.builtin.include_role:
        name: monitoring
        tasks_from: endpoints

    - name: Remove the programs and their configuration
      ansible.builtin.include_role:
        name: monitoring
        tasks_from: remove
      when: monitoring_removing | bool
