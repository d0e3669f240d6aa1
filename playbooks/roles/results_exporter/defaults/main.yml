---
results_exporter_mode: "{{ monitoring_mode }}"
results_exporter_address: 127.0.0.1
results_exporter_port: 9464
results_exporter_arguments: []
results_exporter_python: "{{ ansible_playbook_python }}"
