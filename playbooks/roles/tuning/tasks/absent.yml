---
# Users lose the tuner first, and Slurm forgets its scripts before they go: it drains a node that lacks one.
- name: Stop offering profiles
  shakedown_files:
    absent: [/etc/sudoers.d/shakedown-tune, /etc/sudoers.d/shakedown-tune-defaults, /etc/shakedown/tuning-profiles.json]

- name: Restore the node, now and for its next boot
  ansible.builtin.command:
    argv: "{{ [tuning_program] + item }}"
    removes: "{{ '/var/lib/shakedown-tune/' ~ ('saved.json' if item == ['reset'] else 'boot-level') }}"
  loop: [[reset], [feature, --reset]]

- name: Prepare to edit
  ansible.builtin.include_tasks: editing.yml
  when: tuning_slurm_controllers is truthy

- name: Put slurm.conf back as it was
  ansible.builtin.replace:
    path: "{{ tuning_slurm_conf }}"
    regexp: '^({{ tuning_epilog_line | regex_escape }}\n|{{ tuning_disabled | regex_escape }})'
  delegate_to: "{{ item }}"
  loop: "{{ tuning_edited }}"
  throttle: 1 # The file may be shared.
  register: tuning_unnamed
  # The line may be gone, but still in force.
  changed_when: tuning_unnamed is changed or (tuning_dir ~ '/') in tuning_slurm_config.stdout
  notify: Epilog changed

- name: Read the controller's helpers.conf # noqa: run-once[task]
  ansible.builtin.slurp:
    src: "{{ tuning_helpers_conf }}"
  delegate_to: "{{ tuning_slurm_controllers | first | default(inventory_hostname) }}"
  run_once: true
  register: tuning_helpers_before
  when: tuning_boot_levels is truthy and tuning_slurm_controllers is truthy and tuning_has_helpers | bool

- name: Require that Slurm can start without the boot levels
  ansible.builtin.assert:
    that: tuning_helpers_before.content | b64decode | regex_findall('(?im)^\\s*Feature=.*') | reject('contains', tuning_dir ~ '/') | list is truthy
    fail_msg: >-
      The nodes are restored and users can't tune them. But the boot levels are all that helpers.conf has, and
      Slurm's daemons won't start with that file empty. Take node_features/helpers out of NodeFeaturesPlugins,
      restart them, and run this again.
    quiet: true
  when: tuning_helpers_before is not skipped

- name: Take the boot levels out of helpers.conf
  ansible.builtin.blockinfile:
    path: "{{ tuning_helpers_conf }}"
    marker: "# {mark} shakedown-tune"
    state: absent
  delegate_to: "{{ item }}"
  loop: "{{ tuning_edited }}"
  throttle: 1
  notify: Boot levels changed
  when: tuning_boot_levels is truthy

- name: Have Slurm read the edits
  ansible.builtin.import_tasks: reload.yml

- name: Check that Slurm has forgotten the tuner's scripts
  when: not ansible_check_mode
  environment: "{{ tuning_environment }}"
  block:
    - name: Ask Slurm for its configuration again # noqa: run-once[task]
      ansible.builtin.command: scontrol show config
      run_once: true
      register: tuning_slurm_config_after
      changed_when: false

    - name: Require that Slurm has forgotten them
      ansible.builtin.assert:
        that: (tuning_dir ~ '/') not in tuning_slurm_config_after.stdout
        fail_msg: >-
          The nodes are restored and users can't tune them, but Slurm still runs scripts in {{ tuning_dir }}.
          Take them out of slurm.conf and helpers.conf, run `scontrol reconfigure`, and then this again.
        quiet: true

- name: Remove the tuner
  shakedown_files:
    absent: "{{ tuning_paths | flatten | select | list }}"
  vars:
    tuning_paths:
      - "{{ tuning_plan.epilog.drop_in }}"
      - "{{ [tuning_unit, tuning_unit_link] if tuning_has_systemd | bool else [] }}"
      - "{{ ['epilog', 'boot-feature', 'tune', 'tuner.pyz'] | map('regex_replace', '^', tuning_dir ~ '/') }}"
      - [/etc/shakedown/tuner.json, /run/shakedown-tune, /var/lib/shakedown-tune]
    tuning_unit_link: /etc/systemd/system/multi-user.target.wants/{{ tuning_unit | basename }}

- name: Remove its directories, if nothing else is in them
  ansible.builtin.command:
    argv: [rmdir, "{{ tuning_dir }}", /etc/shakedown]
  register: tuning_removed
  failed_when: false
  changed_when: tuning_removed.stderr_lines | default([]) | length < 2
