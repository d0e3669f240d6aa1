---
grafana_mode: "{{ monitoring_mode }}"
grafana_address: 127.0.0.1
grafana_port: 3000
grafana_url: "{{ monitoring_scheme ~ '://' ~ grafana_address ~ ':' ~ grafana_port if grafana_mode in ['user', 'systemd'] else '' }}"
grafana_provisioning_dir: "{{ monitoring_dir }}/grafana/provisioning"
grafana_dashboards_dir: "{{ monitoring_dir }}/grafana/dashboards"
grafana_data_dir: "{{ monitoring_dir }}/grafana/data"
grafana_api_token: ""
grafana_site_user: grafana
grafana_program: ""
grafana_download: true
grafana_version: 13.3.2
grafana_release_url: https://dl.grafana.com/oss/release
grafana_archive: ""
grafana_sha256: "{{ grafana_releases[grafana_version | string] | default({}) }}"
