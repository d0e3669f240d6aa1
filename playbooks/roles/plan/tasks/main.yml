---
- name: Read the site
  ansible.builtin.slurp:
    src: "{{ shakedown_dir }}/site.json"
  register: plan_site
  failed_when: plan_site is failed and not ansible_check_mode

- name: Read where the dashboards are, if there are any
  ansible.builtin.slurp:
    src: "{{ shakedown_dir }}/monitoring/endpoints.json"
  register: plan_endpoints
  failed_when: false

- name: Plan and deploy
  when: plan_site.content is defined
  block:
    - name: Plan the studies
      ansible.builtin.command:
        argv: "{{ shakedown_stage + ['plan'] }}"
        stdin: >-
          {{ {'study': item, 'cache': shakedown_cache_dir, 'site': plan_site.content,
              'endpoints': plan_endpoints.content | default('')} | to_json }}
        chdir: "{{ inventory_dir }}"
      delegate_to: localhost
      loop: "{{ shakedown_studies }}"
      register: plan_planned
      changed_when: false
      check_mode: false

    - name: Put the campaigns on the shared directory
      ansible.builtin.unarchive:
        src: "{{ item.archive }}"
        dest: "{{ shakedown_dir }}/campaigns"
        creates: "{{ item.location }}/campaign.json"
      loop: "{{ plan_planned.results | map(attribute='stdout') | map('from_json') }}"
      loop_control:
        label: "{{ item.location }}"
      when: not ansible_check_mode

    - name: Say what to submit, on the login node
      ansible.builtin.debug:
        msg: "{{ plan_planned.results | map(attribute='stdout') | map('from_json') | map(attribute='summary') | flatten }}"
