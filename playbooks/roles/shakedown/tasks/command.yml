---
# ansible-galaxy installs the playbooks without the Python package, so it may be missing or of another version.
- name: Find the shakedown command of this collection's version # noqa: run-once[task]
  shakedown_find_command:
    collection: "{{ role_path }}/../../.."
    command: "{{ shakedown_command }}"
    python: "{{ ansible_playbook_python }}"
    path: "{{ lookup('ansible.builtin.env', 'PATH') }}"
  delegate_to: localhost
  become: false
  run_once: true
  register: shakedown_found_command
