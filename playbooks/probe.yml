---
- name: Find out what the cluster is
  hosts: login[0]
  gather_facts: false
  tags: [probe]
  environment: "{{ shakedown_environment | default({}) }}"
  roles:
    - shakedown
    - probe
