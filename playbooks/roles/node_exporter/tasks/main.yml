---
# In the other modes nothing connects to the nodes.
- name: Run a node exporter
  ansible.builtin.include_tasks: "{{ monitoring_state }}.yml"
  when: node_exporter_mode in ['user', 'systemd']
