---
# A play that ends early loses its handlers, and the next would find Slurm's files already edited. So this mark
# stands from before the first edit until reload.yml has run the handlers.
- name: Note that Slurm's files are being edited
  shakedown_files:
    files:
      - { path: "{{ tuning_reload_mark }}", content: "", mode: "0644" }
  changed_when: tuning_reload_mark in tuning_found.stdout_lines
  notify: [Epilog changed, Boot levels changed]
