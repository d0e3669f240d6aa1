---
- name: Require the command that checks the profiles
  ansible.builtin.include_role:
    name: shakedown
    tasks_from: command

- name: See what the node has
  ansible.builtin.command:
    argv: [ls, -d, --, "{{ tuning_slurm_conf }}", /run/systemd/system, /etc/shakedown/tuner.json, "{{ tuning_reload_mark }}"]
  register: tuning_found
  failed_when: tuning_found.rc | default(-1) not in [0, 2] or 'module_stderr' in tuning_found
  changed_when: false
  check_mode: false

- name: Ask Slurm for its configuration # noqa: run-once[task]
  ansible.builtin.command: scontrol show config
  environment: "{{ tuning_environment }}"
  run_once: true
  register: tuning_slurm_config
  changed_when: false
  check_mode: false

- name: Read the controller's slurm.conf # noqa: run-once[task]
  ansible.builtin.slurp:
    src: "{{ tuning_slurm_conf }}"
  delegate_to: "{{ tuning_slurm_controllers | first | default(inventory_hostname) }}"
  run_once: true
  register: tuning_controller_conf
  when: tuning_slurm_controllers is truthy

- name: Check the profiles, pack the tuner and find the epilog's place # noqa: run-once[task]
  ansible.builtin.command:
    argv: "{{ shakedown_found_command.argv + ['stage', 'tuning'] }}"
    stdin: "{{ tuning_given | to_json }}"
  vars:
    tuning_given:
      state: "{{ tuning_state }}"
      profiles: "{{ shakedown_tuning_profiles | default([]) }}"
      options: "{{ tuning_options }}"
      allow_disruptive: "{{ shakedown_allow_disruptive | default(false) | bool }}"
      reserved: "{{ 'reservation' in shakedown_slurm_options | default({}) }}"
      slurm_config: "{{ tuning_slurm_config.stdout }}"
      slurm_conf: "{{ tuning_controller_conf.content | default(none) }}"
      cache: "{{ shakedown_cache_dir | default(lookup('ansible.builtin.env', 'HOME') ~ '/.cache/shakedown') }}"
  delegate_to: localhost
  become: false
  run_once: true
  register: tuning_planned
  changed_when: false
  check_mode: false

- name: Bring the nodes to the state asked for
  ansible.builtin.include_tasks: "{{ tuning_state }}.yml"
