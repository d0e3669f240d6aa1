---
- name: Probe Slurm, and the compute nodes through a short job
  ansible.builtin.command:
    argv: "{{ shakedown_on_cluster + ['probe'] }}"
    stdin: "{{ (shakedown_prepared.stdout | from_json).settings | to_json }}"
    creates: "{{ omit if shakedown_reprobe else shakedown_dir ~ '/probe.json' }}"
  register: probe_result
  when: not ansible_check_mode
  changed_when: probe_result.stdout == 'changed'
