---
# Takes away what site.yml installed. Campaigns, with their results, and Prometheus' data stay.
- name: Stop monitoring
  ansible.builtin.import_playbook: monitoring.yml
  vars:
    monitoring_state: stopped
    monitoring_uninstall: true

- name: Restore the nodes, and take root's tunings off them
  ansible.builtin.import_playbook: tuning.yml
  vars:
    tuning_state: absent
  when: shakedown_tuning_profiles | default([]) is truthy

- name: Remove the images and programs
  hosts: login[0]
  gather_facts: false
  tasks:
    - name: Take them off the shared directory
      ansible.builtin.include_role:
        name: shakedown
        tasks_from: remove
