---
# By name, since shakedown_dir may be a directory with a bin/ or images/ of the user's own.
- name: Find what was deployed
  ansible.builtin.find:
    paths: ["{{ shakedown_dir }}/bin", "{{ shakedown_dir }}/images", "{{ shakedown_dir }}/stacks"]
    patterns: ['shakedown-node[.]pyz$', '[.]?[0-9a-f]{64}[.](sif|root|programs)', '[0-9a-f]{12}$']
    use_regex: true
    hidden: true
    file_type: any
  register: shakedown_deployed

- name: Delete it
  shakedown_files:
    absent: "{{ [shakedown_dir ~ '/site.json', shakedown_dir ~ '/probe.json'] + shakedown_deployed.files | map(attribute='path') | list }}"

- name: Delete the directories that this left empty
  ansible.builtin.command:
    argv: [find, "{{ shakedown_dir }}/{{ item }}", -maxdepth, "0", -empty, -print, -delete]
    removes: "{{ shakedown_dir }}/{{ item }}"
  loop: [bin, images, stacks]
  register: shakedown_emptied
  changed_when: shakedown_emptied.stdout == shakedown_dir ~ '/' ~ item
