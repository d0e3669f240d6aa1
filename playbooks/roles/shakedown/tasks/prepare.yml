---
- name: Require the command that does the stages' work
  ansible.builtin.import_tasks: command.yml

- name: Check the inventory and pack the node program
  ansible.builtin.command:
    argv: "{{ shakedown_stage + ['prepare'] }}"
    stdin: "{{ {'settings': shakedown_settings, 'cache': shakedown_cache_dir} | to_json }}"
  delegate_to: localhost
  register: shakedown_prepared
  changed_when: false
  check_mode: false

- name: Find a Python for the nodes
  ansible.builtin.command:
    argv: [sh]
    stdin: "{{ lookup('ansible.builtin.file', 'find_python.sh') }}"
  register: shakedown_found_python
  when: shakedown_python is not defined
  changed_when: false
  check_mode: false

- name: Tell every host where the node program is
  ansible.builtin.set_fact:
    shakedown_python: "{{ shakedown_python | default(shakedown_found_python.stdout_lines[-1]) }}"
    shakedown_node_program: "{{ shakedown_dir }}/bin/shakedown-node.pyz"
    shakedown_node_program_sha256: "{{ (shakedown_prepared.stdout | from_json).sha256 }}"
  delegate_to: "{{ item }}"
  delegate_facts: true
  loop: "{{ groups['all'] }}"

- name: Make the shared directories
  shakedown_files:
    files:
      - { path: "{{ shakedown_dir }}/bin", mode: u+rwx }
      - { path: "{{ shakedown_dir }}/images", mode: u+rwx }
      - { path: "{{ shakedown_dir }}/campaigns", mode: u+rwx }

- name: Put the node program on the shared directory
  ansible.builtin.copy:
    src: "{{ (shakedown_prepared.stdout | from_json).program }}"
    dest: "{{ shakedown_node_program }}"
    mode: "0644"
