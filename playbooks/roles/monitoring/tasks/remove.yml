---
# The data stays, with the password that Grafana's data needs. So do files that a site's own services read.
- name: Delete the programs
  shakedown_files:
    absent: ["{{ monitoring_dir }}/programs", "{{ monitoring_dir }}/run", "{{ monitoring_password_file }}"]

- name: Delete the configuration that Shakedown wrote for them
  monitoring_claim:
    state: absent
    files: "{{ (prometheus_claims if prometheus_mode != 'existing' else []) + (grafana_claims if grafana_ours | bool else []) }}"
    directories:
      - "{{ monitoring_dir }}/grafana/provisioning/datasources"
      - "{{ monitoring_dir }}/grafana/provisioning/dashboards"
      - "{{ monitoring_dir }}/grafana/provisioning"
      - "{{ monitoring_dir }}/grafana/dashboards"
