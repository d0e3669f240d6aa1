---
- name: Read what the probe found
  ansible.builtin.slurp:
    src: "{{ shakedown_dir }}/probe.json"
  register: image_probe
  when: not ansible_check_mode

- name: Build, deploy and prove
  when: not ansible_check_mode
  block:
    - name: Build an image for each MPI ABI (a few minutes, the first time)
      ansible.builtin.command:
        argv: "{{ shakedown_stage + ['build'] }}"
        stdin: "{{ {'settings': shakedown_settings, 'cache': shakedown_cache_dir, 'site': image_probe.content} | to_json }}"
        chdir: "{{ inventory_dir }}"
      delegate_to: localhost
      register: image_built
      changed_when: image_built.rc == 0 and (image_built.stdout | from_json).changed

    - name: Put the images on the shared directory, named by their hashes
      ansible.builtin.copy:
        src: "{{ item.key }}"
        dest: "{{ item.value }}"
        mode: "0444"
      loop: "{{ (image_built.stdout | from_json).files | dict2items }}"
      loop_control:
        label: "{{ item.value }}"

    - name: Prove them with an MPI run on two nodes, and write site.json
      ansible.builtin.command:
        argv: "{{ shakedown_on_cluster + ['trial'] }}"
        stdin: "{{ (image_built.stdout | from_json).trial | to_json }}"
      register: image_trial
      changed_when: image_trial.stdout == 'changed'
