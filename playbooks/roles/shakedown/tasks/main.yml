---
- name: Prepare, once for all the stages
  ansible.builtin.include_tasks: prepare.yml
  when: shakedown_prepared is not defined
