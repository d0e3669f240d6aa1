---
- name: Bring the edits of Slurm's files into force
  ansible.builtin.meta: flush_handlers

- name: Note that no reload is owed
  shakedown_files:
    absent: ["{{ tuning_reload_mark }}"]
  changed_when: false
