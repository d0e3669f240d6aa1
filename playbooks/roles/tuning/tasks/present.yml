---
- name: Find a Python for root
  ansible.builtin.command:
    argv: [sh]
    stdin: "{{ lookup('ansible.builtin.file', role_path ~ '/../shakedown/files/find_python.sh') }}"
  register: tuning_found_python
  when: tuning_python is falsy
  changed_when: false
  check_mode: false

- name: Install the profiles and the scripts that call the tuner
  shakedown_files:
    files:
      - { path: "{{ tuning_dir }}", mode: "0755" }
      - { path: /etc/shakedown, mode: "0755" }
      - path: /etc/shakedown/tuner.json
        content: "{{ tuning_plan.config | combine({'node': tuning_node_name}) | to_nice_json }}\n"
        mode: "0644"
      - path: "{{ tuning_program }}"
        content: "{{ lookup('ansible.builtin.template', 'tune.sh.j2') | string }}"
        mode: "0755"
        validate: [sh, -n]
      - path: "{{ tuning_dir }}/epilog"
        content: "{{ lookup('ansible.builtin.template', 'epilog.sh.j2') | string }}"
        mode: "0755"
        validate: [sh, -n]
      - path: "{{ tuning_dir ~ '/boot-feature' if tuning_boot_levels else '' }}"
        content: "{{ lookup('ansible.builtin.template', 'boot-feature.sh.j2') | string }}"
        mode: "0755"
        validate: [sh, -n]

- name: Install the tuner
  ansible.builtin.copy:
    src: "{{ tuning_plan.program }}"
    dest: "{{ tuning_dir }}/tuner.pyz"
    owner: root
    mode: "0644"

- name: Check that only root can change what root will run
  ansible.builtin.command:
    argv: ["{{ tuning_program }}", inspect]
  register: tuning_inspected
  changed_when: false

# Before Slurm is touched, in case sudo won't have it. The tuner applies nothing until its epilog is in force.
- name: Let the users ask for a profile by name, and join the site's directory of epilogs
  shakedown_files:
    files:
      - path: /etc/sudoers.d/shakedown-tune
        content: "{{ lookup('ansible.builtin.template', 'sudoers.j2') | string }}"
        mode: "0440"
        validate: [/usr/sbin/visudo, -cf]
      # sudo-rs rejects these settings, and always behaves as they ask.
      - path: /etc/sudoers.d/shakedown-tune-defaults
        content: "Defaults!{{ tuning_program }} !requiretty, env_reset, !setenv\n"
        mode: "0440"
        validate: [/usr/sbin/visudo, -cf]
        optional: true
      - path: "{{ tuning_plan.epilog.drop_in }}"
        content: "{{ lookup('ansible.builtin.template', 'drop-in.sh.j2') | string }}"
        mode: "0755"
        validate: [sh, -n]

- name: Undo at boot what outlives a crash
  when: tuning_has_systemd | bool
  block:
    - name: Install the unit
      shakedown_files:
        files:
          - path: "{{ tuning_unit }}"
            content: "{{ lookup('ansible.builtin.template', 'restore.service.j2') | string }}"
            mode: "0644"
            # In check mode the tuner may not be there, which the validator would hold against the unit.
            validate: "{{ [] if ansible_check_mode else ['systemd-analyze', 'verify'] }}"
      register: tuning_unit_written
      notify: Have systemd read the tuner's unit # Harmless to lose: it runs only at boot, which reads every unit.

    - name: Enable the unit
      ansible.builtin.systemd_service:
        name: "{{ tuning_unit | basename }}"
        enabled: true
      when: not (ansible_check_mode and tuning_unit_written is changed)

- name: Tell Slurm of the epilog and the boot levels
  ansible.builtin.include_tasks: slurm.yml
  when: tuning_slurm_controllers is truthy

- name: Find which profiles can work on the node
  ansible.builtin.command:
    argv: ["{{ tuning_program }}", survey]
  register: tuning_survey
  when: tuning_was_installed | bool or not ansible_check_mode
  changed_when: false
  check_mode: false

- name: Publish that for the probe
  shakedown_files:
    files:
      - path: /etc/shakedown/tuning-profiles.json
        content: "{{ tuning_survey.stdout | from_json | to_nice_json }}\n"
        mode: "0644"
  when: tuning_survey is not skipped

- name: Say which profiles can't work, and why
  ansible.builtin.debug:
    msg: "{{ tuning_reasons }}"
  vars:
    tuning_reasons: "{{ (tuning_survey.stdout | from_json).profiles.values() | select | list }}"
  when: tuning_survey is not skipped and tuning_reasons is truthy

- name: Say what is left to do by hand # noqa: run-once[task]
  ansible.builtin.debug:
    msg: >-
      No profile can be applied until slurm.conf has {{ tuning_epilog_line }}
      {{ 'in place of the present one, which it runs' if tuning_plan.epilog.chained else 'before any other' }}.
      Add it, run `scontrol reconfigure` and this play again; or set tuning_slurm_controllers.
  run_once: true
  when: not (tuning_slurm_controllers or tuning_plan.epilog.named or tuning_plan.epilog.drop_in)
