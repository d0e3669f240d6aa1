---
- name: Give Grafana its data source and dashboards
  when: monitoring_started | bool
  block:
    - name: Read the certificate authority
      ansible.builtin.slurp:
        src: "{{ monitoring_tls_ca }}"
      register: grafana_ca
      when: monitoring_tls_ca | length > 0

    - name: Provision Grafana
      ansible.builtin.include_tasks:
        file: "{{ 'api' if grafana_mode == 'api' else 'files' }}.yml"

- name: Run Grafana
  ansible.builtin.include_tasks: "{{ monitoring_state }}.yml"
  when: grafana_ours | bool

- name: Note where the site's Grafana has the dashboards
  ansible.builtin.set_fact:
    grafana_available: true
    grafana_note: >-
      The dashboards are in the folder Shakedown of {{ grafana_url or "the site's Grafana" }}{{
      ', once it has been restarted' if grafana_mode == 'files' else '' }}
  when: not grafana_ours | bool
