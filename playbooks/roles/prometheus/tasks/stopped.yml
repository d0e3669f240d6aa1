---
- name: Stop Prometheus
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: service
  vars:
    monitoring_service:
      name: prometheus
      mode: "{{ prometheus_mode }}"
