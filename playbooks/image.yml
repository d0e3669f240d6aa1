---
- name: Build the images, deploy them and prove them with an MPI run
  hosts: login[0]
  gather_facts: false
  tags: [image]
  environment: "{{ shakedown_environment | default({}) }}"
  roles:
    - shakedown
    - image
