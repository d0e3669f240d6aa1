---
# Root's tuning profiles; see docs/administration.md. Without shakedown_tuning_profiles, no node is contacted.
# To restore the nodes and remove it all: -e tuning_state=absent
- name: Let jobs switch between root's tuning profiles
  hosts: compute
  gather_facts: false
  become: true
  any_errors_fatal: true # Slurm drains a node whose epilog is missing, so all get it or none is told of it.
  tags: [tuning]
  vars:
    ansible_remote_tmp: /tmp # Root can't read a home directory that is mounted with root_squash.
    tuning_is_wanted: "{{ shakedown_tuning_profiles | default([]) is truthy or tuning_state | default('') == 'absent' }}"
  tasks:
    - name: Set up tuning, as the usual user
      ansible.builtin.include_role:
        name: tuning
      when: tuning_is_wanted | bool and shakedown_admin_user is not defined

    - name: Set up tuning, as the administrator
      ansible.builtin.include_role:
        name: tuning
      vars:
        ansible_user: "{{ shakedown_admin_user }}"
      when: tuning_is_wanted | bool and shakedown_admin_user is defined
