---
- name: Stop the node exporter
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: service
  vars:
    monitoring_service:
      name: node-exporter
      mode: "{{ node_exporter_mode }}"
