---
- name: Check that slurm.conf can name the epilog
  when: tuning_plan.epilog.drop_in is falsy
  block:
    - name: List Slurm's nodes # noqa: run-once[task]
      ansible.builtin.command: sinfo --all --noheader --Node --format=%N
      environment: "{{ tuning_environment }}"
      run_once: true
      register: tuning_slurm_nodes
      when: not (tuning_plan.epilog.named or ansible_check_mode)
      changed_when: false

    - name: Require the epilog on every node, since Slurm drains one that lacks it # noqa: run-once[task]
      ansible.builtin.assert:
        that: tuning_left_out is falsy
        fail_msg: >-
          slurm.conf was not changed, because these nodes would lack the epilog that it would name:
          {{ tuning_left_out[:8] | join(', ') }}. Add them to the group `compute`, or see 'The epilog' in
          docs/administration.md.
        quiet: true
      vars:
        tuning_left_out: >-
          {{ tuning_slurm_nodes.stdout_lines | map('trim') | difference(
             ansible_play_hosts | map('extract', hostvars, ['tuning_inspected', 'stdout']) | map('from_json')
             | map(attribute='node')) | sort }}
      run_once: true
      when: tuning_slurm_nodes is not skipped

- name: Prepare to edit
  ansible.builtin.import_tasks: editing.yml

- name: Name the epilog in slurm.conf
  when: tuning_plan.epilog.drop_in is falsy
  block:
    - name: Name the tuner's epilog
      ansible.builtin.lineinfile:
        path: "{{ tuning_slurm_conf }}"
        line: "{{ tuning_epilog_line }}"
        insertbefore: BOF # The first of several to fail stops the rest.
      delegate_to: "{{ item }}"
      loop: "{{ tuning_edited }}"
      throttle: 1 # The file may be shared.
      register: tuning_named
      changed_when: tuning_named is changed or not tuning_plan.epilog.named # The line may be there, but not in force.
      notify: Epilog changed

    - name: Leave the site's own for the tuner's to run
      ansible.builtin.replace:
        path: "{{ tuning_slurm_conf }}"
        regexp: "{{ tuning_plan.epilog.replaces }}"
        replace: '{{ tuning_disabled }}\1'
      delegate_to: "{{ item }}"
      loop: "{{ tuning_edited }}"
      throttle: 1
      notify: Epilog changed
      when: tuning_plan.epilog.chained is truthy

- name: Name the boot levels in helpers.conf
  ansible.builtin.blockinfile:
    path: "{{ tuning_helpers_conf }}"
    marker: "# {mark} shakedown-tune"
    block: "{{ tuning_plan.helpers_conf }}"
    create: true
    mode: "0644"
  delegate_to: "{{ item }}"
  loop: "{{ tuning_edited }}"
  throttle: 1
  notify: Boot levels changed
  when: tuning_boot_levels is truthy

- name: Have Slurm read the edits
  ansible.builtin.import_tasks: reload.yml
