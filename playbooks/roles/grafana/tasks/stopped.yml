---
- name: Stop Grafana
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: service
  vars:
    monitoring_service:
      name: grafana
      mode: "{{ grafana_mode }}"
