---
- name: Stop the results exporter
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: service
  vars:
    monitoring_service:
      name: results-exporter
      mode: "{{ results_exporter_mode }}"
