---
- name: Find a Python for root
  ansible.builtin.command:
    argv: [sh]
    stdin: "{{ lookup('ansible.builtin.file', role_path ~ '/../shakedown/files/find_python.sh') }}"
  register: tuning_found_python
  when: tuning_python is falsy
  changed_when: false
  check_mode: false

- name: Make the tuner's directories
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    owner: root
    mode: "0755"
  loop: ["{{ tuning_dir }}", /etc/shakedown]

- name: Install the tuner
  ansible.builtin.copy:
    src: "{{ tuning_plan.program }}"
    dest: "{{ tuning_dir }}/tuner.pyz"
    owner: root
    mode: "0644"

- name: Install the scripts that call it
  ansible.builtin.template:
    src: "{{ item }}.sh.j2"
    dest: "{{ tuning_dir }}/{{ item }}"
    owner: root
    mode: "0755"
  loop: "{{ ['tune', 'epilog'] + (['boot-feature'] if tuning_boot_levels else []) }}"

- name: Install the profiles
  ansible.builtin.copy:
    content: "{{ tuning_plan.config | combine({'node': tuning_node_name}) | to_nice_json }}\n"
    dest: /etc/shakedown/tuner.json
    owner: root
    mode: "0644"

- name: Check that only root can change what root will run
  ansible.builtin.command:
    argv: ["{{ tuning_program }}", inspect]
  register: tuning_inspected
  changed_when: false

# Before Slurm is touched, in case sudo won't have it. The tuner applies nothing until its epilog is in force.
- name: Let the users ask for a profile by name
  ansible.builtin.template:
    src: sudoers.j2
    dest: /etc/sudoers.d/shakedown-tune
    owner: root
    mode: "0440"
    validate: /usr/sbin/visudo -cf %s

# sudo-rs rejects these settings, and always behaves as they ask.
- name: Let them ask without a terminal, and with none of their variables
  ansible.builtin.copy:
    content: "Defaults!{{ tuning_program }} !requiretty, env_reset, !setenv\n"
    dest: /etc/sudoers.d/shakedown-tune-defaults
    owner: root
    mode: "0440"
    validate: /usr/sbin/visudo -cf %s
  register: tuning_sudo_defaults
  failed_when: tuning_sudo_defaults is failed and tuning_sudo_defaults.msg != 'failed to validate'

- name: Undo at boot what outlives a crash
  when: tuning_has_systemd | bool
  block:
    - name: Install the unit that does so
      ansible.builtin.template:
        src: restore.service.j2
        dest: "{{ tuning_unit }}"
        owner: root
        mode: "0644"
      register: tuning_unit_file

    - name: Enable the unit
      ansible.builtin.systemd_service:
        name: "{{ tuning_unit | basename }}"
        enabled: true
        daemon_reload: "{{ tuning_unit_file is changed }}"
      when: not (ansible_check_mode and tuning_unit_file is changed)

- name: Join the site's directory of epilogs
  ansible.builtin.template:
    src: drop-in.sh.j2
    dest: "{{ tuning_plan.epilog.drop_in }}"
    owner: root
    mode: "0755"
  when: tuning_plan.epilog.drop_in is truthy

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
  ansible.builtin.copy:
    content: "{{ tuning_survey.stdout | from_json | to_nice_json }}\n"
    dest: /etc/shakedown/tuning-profiles.json
    owner: root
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
