---
# Goes through grafana_answers, some of which are of requests that were skipped.
- name: Say what Grafana refused
  ansible.builtin.fail:
    msg: >-
      {{ grafana_refused[0].url | default(grafana_url) }} answered {{ grafana_refused[0].status }}:
      {{ grafana_refused[0].json.message | default('no reason') }}. Check that the token's service account has the
      role Admin, that nothing else there is named Shakedown, and that no provisioning file of grafana_mode files
      is left.
  vars:
    grafana_refused: "{{ grafana_answers | selectattr('status', 'defined') | rejectattr('status', 'eq', 200) | list }}"
  when: grafana_refused | length > 0
