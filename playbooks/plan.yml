---
- name: Make job arrays of the inventory's studies
  hosts: login[0]
  gather_facts: false
  tags: [plan]
  environment: "{{ shakedown_environment | default({}) }}"
  roles:
    - shakedown
    - plan
